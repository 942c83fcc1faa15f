package dev.tidemark.format.snapshot;

import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;

import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_MISSING_FILE;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A folder of numbered snapshot files. Nothing is cached, since ids are reused.
 * <p>
 * Ids have no gaps: commits add at the top and expiry removes from the bottom, at any moment. The two hint files are
 * written after the fact, so a hint is believed only if the files next to it confirm it.
 */
@Api
public final class Snapshots
{
    private static final String LATEST = "LATEST";
    private static final String EARLIEST = "EARLIEST";
    private static final int MAX_LISTINGS = 20;
    private static final int MAX_HINT_LAG = 8;

    private final Storage storage;
    private final String directory;
    private final String prefix;
    private final Supplier<Optional<Snapshot>> latestOfCatalog;
    private final boolean neverEmptied;

    private Snapshots(Storage storage, String branchLocation, String kind, Supplier<Optional<Snapshot>> latestOfCatalog, boolean neverEmptied)
    {
        this.storage = storage;
        this.directory = branchLocation + "/" + kind;
        this.prefix = kind + "-";
        this.latestOfCatalog = latestOfCatalog;
        this.neverEmptied = neverEmptied;
    }

    public static Snapshots ofSnapshots(Storage storage, String branchLocation, Supplier<Optional<Snapshot>> latestOfCatalog)
    {
        return new Snapshots(storage, branchLocation, "snapshot", latestOfCatalog, true);
    }

    public static Snapshots ofChangelogs(Storage storage, String branchLocation)
    {
        return new Snapshots(storage, branchLocation, "changelog", Optional::empty, false);
    }

    public String path(long id)
    {
        return directory + "/" + prefix + id;
    }

    public boolean exists(long id)
    {
        return storage.exists(path(id));
    }

    public Optional<Snapshot> find(long id)
    {
        return storage.readIfExists(path(id), bytes -> {
            Snapshot snapshot = SnapshotJson.read(JsonObject.parse(bytes));
            checkArgument(snapshot.id() == id, "it holds snapshot %s", snapshot.id());
            return snapshot;
        });
    }

    public Snapshot get(long id)
    {
        return find(id).orElseThrow(() -> Storage.missing(path(id), null));
    }

    public List<Long> ids()
    {
        List<Long> ids = storage.listByPrefix(directory, prefix).keySet().stream().map(Longs::tryParse).filter(Objects::nonNull).sorted().toList();
        // Passing over these would read the table as empty, and take its files for orphans
        if (ids.stream().anyMatch(StateCopy::isCopyId)) {
            throw unsupported("The snapshots in %s have negative ids: another engine branched from, or rolled back to, a tag that was copied from "
                    + "the history archive. Drop that branch, or copy the rows to a new table with that engine", directory);
        }
        return ids.stream().filter(id -> id >= 0).collect(toImmutableList());
    }

    /**
     * All that exist, oldest first.
     */
    public List<Snapshot> all()
    {
        return ids().stream().peek(_ -> Cancellation.check()).map(this::find).flatMap(Optional::stream).collect(toImmutableList());
    }

    public Optional<Snapshot> latest()
    {
        return latestOfCatalog.get().or(this::latestInFolder);
    }

    public Optional<Snapshot> earliest()
    {
        // There is no hint until the first expiry
        Optional<Long> hint = readHint(EARLIEST).filter(id -> !exists(id - 1));
        return hint.flatMap(this::find).or(() -> neverEmptied && hint.isEmpty() ? find(1) : Optional.empty()).or(() -> listed(List::getFirst));
    }

    /**
     * @return false if the id is taken
     */
    public boolean create(Snapshot snapshot)
    {
        return storage.createIfAbsent(path(snapshot.id()), JsonObject.toBytes(SnapshotJson.write(snapshot)));
    }

    /**
     * Creates a snapshot with the time of its creation.
     *
     * @return it with that time; empty if the id is taken
     */
    @Internal
    public Optional<Snapshot> createStamped(Snapshot snapshot, Clock clock)
    {
        return storage.createFresh(path(snapshot.id()), () -> JsonObject.toBytes(SnapshotJson.write(snapshot.withTime(clock.millis()))))
                .map(stored -> snapshot.withTime(SnapshotJson.read(JsonObject.parse(stored)).timeMillis()));
    }

    public void delete(long id)
    {
        storage.delete(path(id));
    }

    /**
     * What {@code LATEST} says, which need not be true.
     */
    @Internal
    public Optional<Long> latestHint()
    {
        return readHint(LATEST);
    }

    @Internal
    public Optional<Long> earliestHint()
    {
        return readHint(EARLIEST);
    }

    public void writeLatestHint(long id)
    {
        storage.overwrite(directory + "/" + LATEST, Long.toString(id).getBytes(UTF_8));
    }

    /**
     * Makes readers list the folder to find the latest snapshot.
     */
    public void deleteLatestHint()
    {
        storage.delete(directory + "/" + LATEST);
    }

    public void writeEarliestHint(long id)
    {
        storage.overwrite(directory + "/" + EARLIEST, Long.toString(id).getBytes(UTF_8));
    }

    private Optional<Snapshot> latestInFolder()
    {
        // With LATEST at 7, snapshot 7 is the latest if 8 and 9 are absent and 7 is then still there. In the other order, expiry could
        // delete all three in between. 9 is checked so that a stale hint is not believed where only the file of 8 has been lost.
        Optional<Long> hint = readHint(LATEST);
        Optional<Snapshot> hinted = hint.map(this::lastInRowFrom).filter(id -> id > 0 && !exists(id + 2)).flatMap(this::find);
        if (hinted.isPresent()) {
            return hinted;
        }
        Optional<Snapshot> listed = listed(List::getLast);
        // LATEST is written after its commit, and a rollback lowers or deletes it first. So if it says 8 and the files end at 7, snapshot 8
        // is lost and 7 must not be read in its place. If it says 20, the hint itself is taken to be damaged.
        if (neverEmptied && hint.isPresent() && listed.map(last -> last.id() + 1 == hint.get()).orElse(true) && hint.equals(readHint(LATEST))) {
            String advice = "Restore it, or delete LATEST to go on without that commit";
            throw error(PAIMON_MISSING_FILE, "File %s is missing, though %s/LATEST says that it was committed. %s", path(hint.get()), directory, advice);
        }
        return listed;
    }

    // A hint that is a few commits behind is cheaper to follow than a listing. Gives -1 if it is further behind.
    private long lastInRowFrom(long hint)
    {
        return LongStream.rangeClosed(hint, hint + MAX_HINT_LAG).filter(id -> !exists(id + 1)).findFirst().orElse(-1);
    }

    private Optional<Snapshot> listed(Function<List<Long>, Long> end)
    {
        for (int attempt = 1; ; attempt++) {
            List<Long> ids = ids();
            if (ids.isEmpty()) {
                return Optional.empty();
            }
            long id = end.apply(ids);
            Optional<Snapshot> snapshot = attempt < MAX_LISTINGS ? find(id) : Optional.of(get(id));
            if (snapshot.isPresent()) {
                return snapshot;
            }
        }
    }

    private Optional<Long> readHint(String name)
    {
        return storage.readIfExists(directory + "/" + name, bytes -> new String(bytes, UTF_8).strip()).map(Longs::tryParse).filter(id -> id > 0);
    }
}
