package dev.tidemark.writer.backup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.io.JsonObject;
import io.trino.spi.TrinoException;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.naturalOrder;

/**
 * The file {@code backup/run-<n>} of a copy. It marks the folder as a copy, says of which table, and lets one backup at a time change it.
 * <p>
 * A backup takes the copy over by creating the file with the next number, and writes no other. The one before notices that at its next
 * {@link #checkHeld}, and stops. A backup notes that it is publishing and then checks, while its successor takes over and then reads that note. So
 * either the first stops before it changes anything that is visible, or the second waits until the first one's last step must be over.
 * <p>
 * The record has a hash of each schema, snapshot, changelog record and tag that a backup may have put there. Any other shows that the copy was written to.
 */
final class CopyRecord
{
    private static final String FOLDER = "/backup";
    private static final String PREFIX = "run-";
    private static final int VERSION = 1;
    private static final int CHECKS_PER_PATIENCE = 5;

    private final Table copy;
    private final Run run;
    private final long number;
    private State state;
    private long lastCheck;

    /**
     * @param table the {@linkplain Guards#identity identity} of the source
     * @param publishing whether visible files may be half changed
     */
    private record State(String table, boolean publishing, Set<Long> files)
    {
        static Optional<State> parse(byte[] content)
        {
            JsonObject json = JsonObject.parse(content);
            if (json.getLong("version") != VERSION) {
                throw unsupported("Backup record version %s is not supported; the newest known is %s", json.getLong("version"), VERSION);
            }
            return json.findText("table").map(table -> new State(
                    table,
                    json.get("publishing").asBoolean(),
                    json.texts("files").stream().map(HexFormat::fromHexDigitsToLong).collect(toImmutableSet())));
        }

        byte[] toBytes()
        {
            ObjectNode json = JsonObject.newNode().put("version", VERSION).put("table", table).put("publishing", publishing);
            files.stream().map(HexFormat.of()::toHexDigits).sorted().forEach(json.putArray("files")::add);
            return JsonObject.toBytes(json);
        }
    }

    /**
     * Takes the copy over from whoever has it.
     */
    CopyRecord(Table copy, String identity, Run run)
    {
        this.copy = copy;
        this.run = run;
        byte[] claim = JsonObject.toBytes(JsonObject.newNode().put("version", VERSION).put("claim", UUID.randomUUID().toString()));
        long next = highest(copy) + 1;
        while (!copy.storage().createIfAbsent(path(copy, next), claim)) {
            next = highest(copy) + 1;
        }
        this.number = next;
        this.lastCheck = System.nanoTime();
        Optional<State> inherited = read(copy, number);
        this.state = new State(identity, inherited.filter(State::publishing).isPresent(), inherited.map(State::files).orElse(Set.of()));
        // A successor may have deleted the earlier files just now, which must not pass for a new copy
        checkHeldNow();
        if (state.publishing()) {
            sleepUninterruptibly(run.patience());
        }
        save(state);
        numbers(copy).stream().filter(earlier -> earlier < number).forEach(earlier -> copy.storage().delete(path(copy, earlier)));
    }

    static boolean isIn(Table table)
    {
        return highest(table) > 0;
    }

    static Optional<String> identityIn(Table copy)
    {
        return read(copy, Long.MAX_VALUE).map(State::table);
    }

    /**
     * Whether a backup into this table is changing its visible files, or was killed while it did. A record that is damaged says nothing.
     */
    static boolean isBeingPublished(Table table)
    {
        try {
            return read(table, Long.MAX_VALUE).filter(State::publishing).isPresent();
        }
        catch (TrinoException e) {
            if (SmallFiles.isDamage(e)) {
                return false;
            }
            throw e;
        }
    }

    /**
     * A file of the copy that no backup has put there.
     */
    Optional<String> findForeign(Map<Part, SmallFiles> parts)
    {
        return parts.entrySet().stream()
                .flatMap(part -> defining(part.getValue())
                        .filter(file -> !state.files().contains(hash(part.getKey(), file)))
                        .map(file -> part.getValue().path(file.getKey())))
                .findFirst();
    }

    void beginPublishing(Map<Part, SmallFiles> parts)
    {
        save(new State(state.table(), true, Sets.union(state.files(), hashes(parts)).immutableCopy()));
    }

    void finish(Map<Part, SmallFiles> parts)
    {
        save(new State(state.table(), false, hashes(parts)));
    }

    /**
     * To be called before each step that changes the copy. It asks the store often enough for a successor's wait to cover the time in between.
     */
    synchronized void checkHeld()
    {
        if (System.nanoTime() - lastCheck >= run.patience().dividedBy(CHECKS_PER_PATIENCE).toNanos()) {
            checkHeldNow();
        }
    }

    synchronized void checkHeldNow()
    {
        long start = System.nanoTime();
        if (highest(copy) != number) {
            throw error(TRANSACTION_CONFLICT, "Another backup has taken over the copy in %s, and will finish it", copy.location());
        }
        lastCheck = start;
    }

    private void save(State next)
    {
        copy.storage().overwrite(path(copy, number), next.toBytes());
        state = next;
        checkHeldNow();
    }

    private static Set<Long> hashes(Map<Part, SmallFiles> parts)
    {
        return parts.entrySet().stream().flatMap(part -> defining(part.getValue()).map(file -> hash(part.getKey(), file))).collect(toImmutableSet());
    }

    private static Stream<Map.Entry<String, Bytes>> defining(SmallFiles files)
    {
        return Section.DEFINING.stream().flatMap(section -> files.of(section).entrySet().stream());
    }

    private static long hash(Part part, Map.Entry<String, Bytes> file)
    {
        return Hashing.farmHashFingerprint64().newHasher()
                .putString(part.branch().orElse("") + "/" + file.getKey(), UTF_8)
                .putBytes(file.getValue().toByteArray())
                .hash()
                .asLong();
    }

    // The newest state that a run below this number has saved
    private static Optional<State> read(Table copy, long below)
    {
        for (long earlier : numbers(copy).reversed()) {
            if (earlier < below) {
                Optional<State> state = readState(copy, earlier);
                if (state.isPresent()) {
                    return state;
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<State> readState(Table copy, long number)
    {
        try {
            return copy.storage().readOverwritten(path(copy, number), State::parse).flatMap(state -> state);
        }
        catch (TrinoException e) {
            if (!SmallFiles.isDamage(e)) {
                throw e;
            }
            String message = "File %s is damaged, so it is not known whether the copy was written to. Move the copy's folder away, and back up again";
            throw error(PAIMON_BAD_METADATA, e, message, path(copy, number));
        }
    }

    private static long highest(Table copy)
    {
        return numbers(copy).stream().max(naturalOrder()).orElse(0L);
    }

    private static List<Long> numbers(Table copy)
    {
        return copy.storage().listNumbered(copy.location() + FOLDER, PREFIX);
    }

    private static String path(Table copy, long number)
    {
        return copy.location() + FOLDER + "/" + PREFIX + number;
    }
}
