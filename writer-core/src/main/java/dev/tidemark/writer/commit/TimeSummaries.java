package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.TimeSummary;
import dev.tidemark.format.snapshot.TimeSummary.Block;
import dev.tidemark.reader.lineage.PastCommits;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Gives a new snapshot its {@link TimeSummary}. That is the summary of the commit before, plus that commit. Where other engines have committed since the
 * last summary, their snapshots are read, up to a limit. The next commits then go on from there, so each snapshot is read once and no commit waits long.
 */
@Internal
public record TimeSummaries(Table table)
{
    private static final Logger log = Logger.get(TimeSummaries.class);
    private static final int MAX_READS = 1024;
    private static final int MAX_READ_AHEAD = 64;
    private static final int BLOCK_BYTES = 64;

    /**
     * @param previous the commit that the snapshot is to follow
     */
    public Snapshot addTo(Snapshot snapshot, Optional<Snapshot> previous)
    {
        return previous.map(commit -> new Walk().from(commit).storeIn(table.branch(), snapshot, commit)).orElseGet(() -> TimeSummary.removeFrom(snapshot));
    }

    private String key(Snapshot commit, Snapshot previous)
    {
        return table.location() + "#summary#" + TimeSummary.binding(table.branch(), commit, previous) + "#" + commit.timeMillis();
    }

    /**
     * One way back through the commits.
     */
    private final class Walk
    {
        private final Map<Long, Optional<Snapshot>> commits = new HashMap<>();
        // Oldest first
        private final List<Block> later = new ArrayList<>();

        TimeSummary from(Snapshot last)
        {
            TimeSummary summary = summarize(last);
            Optional<Snapshot> previous = commit(last.id() - 1);
            // An attempt that loses its race must not read them all again, or it might lose for ever
            if (commits.size() > MAX_READ_AHEAD && previous.isPresent()) {
                return table.storage().cache().get(key(last, previous.get()), () -> summary, _ -> (long) BLOCK_BYTES * summary.blocks().size());
            }
            return summary;
        }

        private TimeSummary summarize(Snapshot last)
        {
            Optional<Snapshot> next = Optional.of(last);
            while (next.isPresent() && commits.size() < MAX_READS) {
                Snapshot commit = next.get();
                next = commit(commit.id() - 1);
                Optional<TimeSummary> remembered = next.flatMap(previous -> table.storage().cache().find(key(commit, previous), TimeSummary.class));
                if (remembered.isPresent()) {
                    return remembered.get().plus(later);
                }
                later.addFirst(Block.of(commit));
                Optional<TimeSummary> stored = next.flatMap(previous -> TimeSummary.read(table.branch(), commit, previous));
                if (stored.isPresent() && !stored.get().unfinished()) {
                    return stored.get().plus(later);
                }
                if (stored.isPresent()) {
                    later.addAll(0, stored.get().blocks());
                    next = commit(later.getFirst().firstId() - 1);
                }
            }
            return new TimeSummary(List.of(), next.isPresent()).plus(later);
        }

        // The further the walk has come, the more it reads at once
        private Optional<Snapshot> commit(long id)
        {
            if (id >= 1 && !commits.containsKey(id)) {
                int count = Math.clamp(commits.size(), 1, MAX_READ_AHEAD);
                List<Long> ids = LongStream.rangeClosed(Math.max(1, id - count + 1), id).boxed().toList();
                Iterator<Optional<Snapshot>> read = ConcurrentReads.map(ids.stream(), this::read).iterator();
                ids.forEach(other -> commits.put(other, read.next()));
            }
            return commits.getOrDefault(id, Optional.empty());
        }

        // A commit does not need the old snapshots. The summary then starts after this one, and a search goes on with the summaries before it.
        private Optional<Snapshot> read(long id)
        {
            try {
                return PastCommits.of(table).find(id);
            }
            catch (TrinoException e) {
                log.warn("Left the time of snapshot %s of table %s out of a summary: %s", id, table, e.getMessage());
                return Optional.empty();
            }
        }
    }
}
