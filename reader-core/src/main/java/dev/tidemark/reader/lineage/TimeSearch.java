package dev.tidemark.reader.lineage;

import com.google.common.collect.Comparators;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.TimeSummary;
import dev.tidemark.format.snapshot.TimeSummary.Block;

import java.time.Instant;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

import static com.google.common.math.LongMath.saturatedAdd;
import static com.google.common.math.LongMath.saturatedSubtract;

/**
 * Leads a walk from newer commits to older ones past those whose times cannot be in a span. An id is skipped only if a {@link TimeSummary} proves that,
 * so the walk meets every commit of the span, whatever the committers' clocks were. For use by one thread.
 * <p>
 * Say a block has ids 1 to 100 and a lateness of 5 seconds, and the span ends at 12:00:00. If commit 50 has the time 12:00:06, then 50 to 100 are all too
 * late. So a block is bisected. Where its lateness is too great for that, the summary of its last commit cuts it into smaller ones.
 */
@Internal
public final class TimeSearch
{
    private static final Instant FIRST = Instant.ofEpochMilli(Long.MIN_VALUE);
    private static final Instant LAST = Instant.ofEpochMilli(Long.MAX_VALUE);

    private final Table table;
    private final long from;
    private final long until;
    private final RangeSet<Long> ruledOut = TreeRangeSet.create();
    // By their first id, the blocks that reach into the span and that the walk has not entered yet
    private final NavigableMap<Long, Block> ahead = new TreeMap<>();
    private final NavigableMap<Long, Optional<Snapshot>> commits = new TreeMap<>();
    private long firstSummarized = Long.MAX_VALUE;

    /**
     * Both ends are included.
     */
    public TimeSearch(Table table, Instant from, Instant until)
    {
        this.table = table;
        this.from = millis(from);
        this.until = millis(until);
    }

    /**
     * As {@link PastCommits#find}, without reading again what the search has read.
     */
    public Optional<Snapshot> commit(long id)
    {
        return commits.computeIfAbsent(id, PastCommits.of(table)::find);
    }

    /**
     * The highest id below a commit's that may be in the span; 0 if there is none.
     */
    public long nextBelow(Snapshot commit)
    {
        commits.tailMap(commit.id(), true).clear();
        ahead.tailMap(commit.id(), true).clear();
        if (TimeSummary.isIn(commit) && (commit.id() <= firstSummarized || !isInSpan(commit))) {
            commit(commit.id() - 1).flatMap(previous -> TimeSummary.read(table.branch(), commit, previous)).ifPresent(this::learn);
        }
        return atOrBelow(commit.id() - 1);
    }

    /**
     * The highest id up to this one that may be in the span, by the summaries met so far.
     */
    public long atOrBelow(long start)
    {
        long id = start;
        while (true) {
            Range<Long> skipped = ruledOut.rangeContaining(id);
            Map.Entry<Long, Block> entered = ahead.floorEntry(id);
            if (skipped != null) {
                id = skipped.lowerEndpoint() - 1;
            }
            else if (entered != null && entered.getValue().lastId() >= id) {
                ahead.remove(entered.getKey());
                narrow(entered.getValue(), id);
            }
            else {
                return id;
            }
        }
    }

    private void learn(TimeSummary summary)
    {
        for (Block block : summary.blocks()) {
            firstSummarized = Math.min(firstSummarized, block.firstId());
            if (block.least() > until || block.greatest() < from) {
                ruleOut(block.firstId(), block.lastId());
            }
            else {
                ahead.put(block.firstId(), block);
            }
        }
    }

    private void narrow(Block block, long lastId)
    {
        long tooLate = saturatedAdd(until, block.lateness());
        long tooEarly = saturatedSubtract(from, block.lateness());
        long high = lastId;
        if (block.greatest() > tooLate && commit(lastId).filter(last -> isInSpan(last) || (block.lateness() > 0 && TimeSummary.isIn(last))).isEmpty()) {
            high = firstWhere(block.firstId(), lastId, commit -> commit.timeMillis() > tooLate) - 1;
            ruleOut(high + 1, lastId);
        }
        if (block.least() < tooEarly) {
            // The commit before the one that is found may be unknown rather than early
            long before = firstWhere(block.firstId(), high, commit -> commit.timeMillis() >= tooEarly) - 1;
            if (before >= block.firstId() && commit(before).filter(commit -> commit.timeMillis() < tooEarly).isPresent()) {
                ruleOut(block.firstId(), before);
            }
        }
    }

    // By bisection, so the result passes the test, or else is last + 1, but need not be the first that does. A commit that has expired fails it.
    private long firstWhere(long first, long last, Predicate<Snapshot> test)
    {
        long low = first;
        long high = last + 1;
        while (low < high) {
            Cancellation.check();
            long middle = low + ((high - low) / 2);
            if (commit(middle).filter(test).isPresent()) {
                high = middle;
            }
            else {
                low = middle + 1;
            }
        }
        return high;
    }

    private void ruleOut(long first, long last)
    {
        ruledOut.add(Range.closedOpen(first, last + 1));
    }

    private boolean isInSpan(Snapshot commit)
    {
        return from <= commit.timeMillis() && commit.timeMillis() <= until;
    }

    private static long millis(Instant instant)
    {
        return Comparators.min(Comparators.max(instant, FIRST), LAST).toEpochMilli();
    }
}
