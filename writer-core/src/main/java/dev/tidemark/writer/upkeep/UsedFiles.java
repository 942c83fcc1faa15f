package dev.tidemark.writer.upkeep;

import com.google.common.hash.Hashing;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.writer.upkeep.AddedFiles.Kind;
import io.trino.spi.TrinoException;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static dev.tidemark.format.Errors.error;
import static io.airlift.slice.SizeOf.sizeOf;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.stream.Collectors.partitioningBy;

/**
 * Removes, from a set of candidates for deletion, the files that some version of one branch uses. Every version counts, not only the neighbours of
 * those that expired: Paimon can commit an old state anew, so a file that snapshot 4 removed may be back in snapshot 9.
 * <p>
 * The invariant: a series of versions uses a file if and only if the first version uses it, or a later one adds it to what its predecessor uses.
 * The first version is read whole. What the others add never changes, so it is cached, and summed up in blocks of 16, 256 and 4,096 ids. With
 * snapshots 30 to 290 kept, a check takes snapshot 30 whole, then what is added by 31-256, 257-272, 273-288, 289 and 290. A process thus reads
 * the manifests of each commit once, and after that a few dozen snapshot files for each check.
 * <p>
 * The cache holds 64-bit hashes of names. If two names collide, an unused file stays as an orphan.
 *
 * @param candidates names of files. Those that are found to be used are removed from the set.
 */
record UsedFiles(Table branch, Set<String> candidates)
{
    private static final int FANOUT = 16;
    private static final long LARGEST_BLOCK = 4096;
    private static final int MAX_ATTEMPTS = 20;

    /**
     * @param listed whether to list the folder and read every version, rather than rely on hints and on what was read before
     * @return the latest snapshot that was looked at
     */
    Optional<Snapshot> spareSnapshots(boolean listed)
    {
        return spareSeries(branch.snapshots(), Kind.SNAPSHOT, listed);
    }

    void spareRecords(boolean listed)
    {
        spareSeries(branch.changelogs(), Kind.RECORD, listed);
    }

    void spareTags(boolean listed)
    {
        untilStable(() -> {
            List<Tag> tags = listed ? branch.tags().all() : branch.tags().allCached();
            return unlessVanished(
                    () -> spareChain(tags.stream().map(Tag::snapshot).toList(), Kind.TAG),
                    () -> tags.stream().allMatch(tag -> branch.tags().find(tag.name()).filter(now -> now.snapshot().isSameCommit(tag.snapshot())).isPresent()));
        });
    }

    private Optional<Snapshot> spareSeries(Snapshots versions, Kind kind, boolean listed)
    {
        AtomicReference<Snapshot> seen = new AtomicReference<>();
        untilStable(() -> {
            Optional<Snapshot> first = versions.earliest();
            if (first.isEmpty()) {
                return true;
            }
            Optional<Snapshot> last = versions.latest();
            seen.set(last.orElse(null));
            return unlessVanished(() -> {
                if (listed || last.isEmpty() || !new Series(versions, kind, first.get(), last.get()).spare()) {
                    spareListed(versions, kind);
                }
            }, () -> versions.exists(first.get().id()));
        });
        return Optional.ofNullable(seen.get());
    }

    // Commits go on during the walk. Should they have expired all that was listed, the files that they carry on are still in use.
    private void spareListed(Snapshots versions, Kind kind)
    {
        untilStable(() -> {
            List<Long> ids = versions.ids();
            List<Snapshot> found = ConcurrentReads.map(ids.stream(), versions::find).flatMap(Optional::stream).toList();
            spareChain(found, kind);
            return ids.isEmpty() || (!found.isEmpty() && found.getLast().id() == ids.getLast());
        });
    }

    /**
     * Any versions will do, but the nearer each is to the one before it, the less is read.
     */
    void spareChain(List<Snapshot> versions, Kind kind)
    {
        IntFunction<Optional<Snapshot>> previous = index -> index == 0 ? Optional.empty() : Optional.of(versions.get(index - 1));
        Function<Integer, long[]> addedAt = index -> added(kind, previous.apply(index), versions.get(index));
        // A thread costs more than a look into the cache
        Map<Boolean, List<Integer>> byCached = IntStream.range(0, versions.size()).boxed()
                .collect(partitioningBy(index -> branch.storage().cache().contains(key(kind, previous.apply(index), versions.get(index)))));
        LongSet unused = new LongOpenHashSet();
        candidates.forEach(name -> unused.add(hash(name)));
        byCached.getOrDefault(true, List.of()).forEach(index -> strike(unused, addedAt.apply(index)));
        ConcurrentReads.map(byCached.getOrDefault(false, List.of()).stream(), addedAt).forEach(added -> strike(unused, added));
        candidates.removeIf(name -> !unused.contains(hash(name)));
    }

    private static void strike(LongSet unused, long[] sortedUsed)
    {
        if (unused.size() < sortedUsed.length / FANOUT) {
            unused.removeIf((long hash) -> Arrays.binarySearch(sortedUsed, hash) >= 0);
            return;
        }
        for (long hash : sortedUsed) {
            unused.remove(hash);
        }
    }

    // Sorted
    private long[] added(Kind kind, Optional<Snapshot> previous, Snapshot version)
    {
        Supplier<long[]> loader = () -> new AddedFiles(branch, kind).between(previous, version).stream().mapToLong(UsedFiles::hash).sorted().toArray();
        return branch.storage().cache().get(key(kind, previous, version), loader, hashes -> sizeOf(hashes));
    }

    private String key(Kind kind, Optional<Snapshot> previous, Snapshot version)
    {
        return branch.location() + "#adds#" + kind + "#" + previous.map(UsedFiles::identity).orElse("") + "#" + identity(version);
    }

    private static String identity(Snapshot version)
    {
        return version.id() + "/" + version.deltaManifestList().fileName();
    }

    private static long hash(String name)
    {
        return Hashing.farmHashFingerprint64().hashUnencodedChars(name).asLong();
    }

    // False if another process removed a version during the walk. A version that is still there and cannot be read is an error.
    private static boolean unlessVanished(Runnable walk, BooleanSupplier stillThere)
    {
        try {
            walk.run();
            return true;
        }
        catch (TrinoException e) {
            if (!Storage.isMissingFile(e) || stillThere.getAsBoolean()) {
                throw e;
            }
            return false;
        }
    }

    private void untilStable(BooleanSupplier walk)
    {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            if (candidates.isEmpty() || walk.getAsBoolean()) {
                return;
            }
        }
        throw error(TRANSACTION_CONFLICT, "Cannot tell which files of table %s are unused: its versions expire faster than they can be read", branch);
    }

    /**
     * What the versions of a block of ids add.
     *
     * @param lastAdders by the hash of a name, the highest id that adds it
     * @param after only versions above this id are included, since the others had expired when the block was summed up
     */
    private record Block(Long2LongMap lastAdders, long after) {}

    /**
     * Versions with consecutive ids.
     */
    private final class Series
    {
        private final Snapshots versions;
        private final Kind kind;
        private final Snapshot first;
        private final Snapshot last;
        private final Map<Long, Snapshot> known = new ConcurrentHashMap<>();

        Series(Snapshots versions, Kind kind, Snapshot first, Snapshot last)
        {
            this.versions = versions;
            this.kind = kind;
            this.first = first;
            this.last = last;
            known.put(first.id(), first);
            known.put(last.id(), last);
        }

        /**
         * @return false if the ids have a gap, as they do during a rollback
         */
        boolean spare()
        {
            candidates.removeAll(new AddedFiles(branch, kind).between(Optional.empty(), first));
            List<Block> blocks;
            try {
                blocks = candidates.isEmpty() ? List.of() : blocks(first.id(), last.id(), LARGEST_BLOCK);
            }
            catch (TrinoException e) {
                if (Storage.isMissingFile(e) && versions.exists(first.id())) {
                    return false;
                }
                throw e;
            }
            candidates.removeIf(name -> {
                long hash = hash(name);
                return blocks.stream().anyMatch(block -> block.lastAdders().get(hash) > first.id());
            });
            return blocks.stream().allMatch(block -> block.after() <= first.id());
        }

        // The fewest aligned blocks that cover the ids in (after, until]
        private List<Block> blocks(long after, long until, long largest)
        {
            List<Long> ends = new ArrayList<>();
            for (long end = until; end > after; end -= span(end, largest)) {
                ends.add(end);
            }
            List<Snapshot> lastVersions = ConcurrentReads.map(ends.stream(), this::version).toList();
            Function<Snapshot, Block> read = version -> block(version, span(version.id(), largest));
            return (largest == 1 ? ConcurrentReads.map(lastVersions.stream(), read) : lastVersions.stream().map(read)).toList();
        }

        private Block block(Snapshot end, long span)
        {
            Long2LongMap lastAdders = new Long2LongOpenHashMap();
            if (span == 1) {
                Arrays.stream(added(kind, Optional.of(version(end.id() - 1)), end)).forEach(hash -> lastAdders.put(hash, end.id()));
                return new Block(lastAdders, 0);
            }
            String key = "%s#block#%s#%s#%s".formatted(branch.branchLocation(), kind, span, identity(end));
            return branch.storage().cache().get(key, () -> {
                List<Block> parts = blocks(Math.max(first.id(), end.id() - span), end.id(), span / FANOUT);
                parts.reversed().forEach(part -> lastAdders.putAll(part.lastAdders()));
                return new Block(lastAdders, Math.max(first.id(), parts.stream().mapToLong(Block::after).max().orElse(0)));
            }, block -> 40L * block.lastAdders().size());
        }

        private Snapshot version(long id)
        {
            Snapshot version = known.get(id);
            if (version == null) {
                version = versions.get(id);
                known.put(id, version);
            }
            return version;
        }

        private static long span(long end, long largest)
        {
            long span = largest;
            while (end % span != 0) {
                span /= FANOUT;
            }
            return span;
        }
    }
}
