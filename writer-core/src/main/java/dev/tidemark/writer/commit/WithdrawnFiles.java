package dev.tidemark.writer.commit;

import com.google.common.base.Splitter;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.snapshot.Snapshot;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The uncommitted files that an erasure deletes because they hold its keys. Nothing tells such an orphan from a file that is about to be committed.
 * <p>
 * So the erasure notes their names, then commits a snapshot, and only then deletes those that are still unused. A commit reads the notes
 * after the snapshot that it builds on. Either it comes before the erasure's snapshot, and its files stay, or it sees the note and fails.
 */
@Internal
public final class WithdrawnFiles
{
    private static final String PREFIX = "files-";
    // No write takes this long
    private static final Duration LIFE = Duration.ofDays(7);

    private final Table table;
    private final Set<String> names;

    private WithdrawnFiles(Table table, Set<String> names)
    {
        this.table = table;
        this.names = names;
    }

    public static void add(Table table, Collection<String> fileNames)
    {
        table.storage().overwrite(directory(table) + "/" + PREFIX + UUID.randomUUID(), String.join("\n", fileNames).getBytes(UTF_8));
    }

    public static void forgetOld(Table table)
    {
        Instant limit = Instant.now().minus(LIFE);
        table.storage().deleteUnused(table.storage().listByPrefix(directory(table), PREFIX).values().stream()
                .filter(note -> note.lastModified().isBefore(limit))
                .map(note -> note.location().toString())
                .toList());
    }

    /**
     * Whether a snapshot that was made without a commit names such a file. To be asked once a tag holds it.
     */
    public static boolean areIn(Table table, Snapshot copy)
    {
        WithdrawnFiles withdrawn = read(table);
        if (withdrawn.names.isEmpty()) {
            return false;
        }
        List<String> names = new ArrayList<>(List.of(copy.baseManifestList().fileName(), copy.deltaManifestList().fileName()));
        boolean whole = CommitFailures.whereStillThere(() -> {
            table.manifests().dataManifests(copy).forEach(manifest -> names.add(manifest.fileName()));
            table.manifests().liveFiles(copy).forEach(entry -> names.add(entry.file().fileName()));
        });
        return !whole || withdrawn.includeAny(names.stream());
    }

    static WithdrawnFiles read(Table table)
    {
        return new WithdrawnFiles(table, table.storage().listByPrefix(directory(table), PREFIX).values().stream()
                .map(note -> note.location().toString())
                .map(path -> table.storage().cache().get(path, () -> readNote(table, path), String::length))
                .flatMap(Splitter.on('\n').omitEmptyStrings()::splitToStream)
                .collect(toImmutableSet()));
    }

    boolean includeAny(Stream<String> paths)
    {
        return !names.isEmpty() && paths.map(FileNames::nameOf).anyMatch(names::contains);
    }

    void check(Stream<String> paths)
    {
        if (includeAny(paths)) {
            throw conflict();
        }
    }

    /**
     * The same check for files that were worked out for one snapshot.
     *
     * @return false if that is no longer the latest, so that the next attempt may do without them
     */
    boolean allow(TableFiles base, Stream<String> paths)
    {
        boolean allowed = !includeAny(paths);
        if (!allowed && table.snapshots().latest().equals(base.snapshot())) {
            throw conflict();
        }
        return allowed;
    }

    private TrinoException conflict()
    {
        String message = "Cannot commit to table %s: the write holds keys that were erased while it was under way. Nothing was changed; try again";
        return error(TRANSACTION_CONFLICT, message, table);
    }

    private static String readNote(Table table, String path)
    {
        return table.storage().readIfExists(path, bytes -> new String(bytes, UTF_8)).orElse("");
    }

    private static String directory(Table table)
    {
        return KeyErasure.folderOf(table) + "/withdrawn";
    }
}
