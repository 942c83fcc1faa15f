package dev.tidemark.format.snapshot;

import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.format.PaimonErrorCode;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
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
        return storage.listNumbered(directory, prefix);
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
        return readHint(EARLIEST)
                .filter(id -> !exists(id - 1))
                .flatMap(this::find)
                .or(() -> listed(List::getFirst));
    }

    /**
     * @return false if the id is taken
     */
    public boolean create(Snapshot snapshot)
    {
        return storage.createIfAbsent(path(snapshot.id()), JsonObject.toBytes(SnapshotJson.write(snapshot)));
    }

    public void delete(long id)
    {
        storage.delete(path(id));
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
        // Successors are looked for first: had expiry taken them, the hinted snapshot would be gone too. Looking for two keeps
        // a stale hint from passing where the one after it has been lost.
        Optional<Long> hint = readHint(LATEST);
        Optional<Snapshot> hinted = hint.map(this::lastInRowFrom).filter(id -> id > 0 && !exists(id + 2)).flatMap(this::find);
        if (hinted.isPresent()) {
            return hinted;
        }
        Optional<Snapshot> listed = listed(List::getLast);
        // A hint follows its commit. One that is just ahead of the files shows that the newest snapshot is lost, and the
        // one before must not pass for it; one further off is itself the damage. A rollback lowers or deletes the hint first.
        if (neverEmptied && hint.isPresent() && listed.map(last -> last.id() + 1 == hint.get()).orElse(true) && hint.equals(readHint(LATEST))) {
            throw new TrinoException(
                    PaimonErrorCode.PAIMON_MISSING_FILE,
                    "File %s is missing, though %s/%s says that it was committed. Restore it, or delete %s to go on without that commit"
                            .formatted(path(hint.get()), directory, LATEST, LATEST));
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
        return storage.readIfExists(directory + "/" + name, bytes -> new String(bytes, UTF_8).strip())
                .map(Longs::tryParse)
                .filter(id -> id > 0);
    }
}
