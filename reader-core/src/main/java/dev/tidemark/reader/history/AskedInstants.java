package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import io.trino.spi.predicate.Domain;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongPredicate;

/**
 * The boundaries that a query's filter on {@link Trend#AS_OF} lets pass. Times are milliseconds since 1970.
 *
 * @param ranges each includes its lower end, and not its upper one
 * @param test the part of the filter that ranges cannot say
 */
@Internal
public record AskedInstants(Boundaries boundaries, ImmutableRangeSet<Long> ranges, LongPredicate test)
{
    /**
     * @param domain of the type of {@link Trend#AS_OF}
     */
    public static AskedInstants of(Boundaries boundaries, Domain domain, LongPredicate test)
    {
        return new AskedInstants(boundaries, rangesOf(domain), test);
    }

    AskedInstants within(Domain domain)
    {
        return new AskedInstants(boundaries, ranges.intersection(rangesOf(domain)), test);
    }

    /**
     * Whether the filter says from when on it wants every instant. One that does not is content with those that are kept.
     */
    boolean hasStart()
    {
        return !ranges.isEmpty() && ranges.span().hasLowerBound();
    }

    boolean hasEnd()
    {
        return !ranges.isEmpty() && ranges.span().hasUpperBound();
    }

    /**
     * Each range that has both a start and an end, such as one instant of a list.
     */
    List<AskedInstants> closedRanges()
    {
        return ranges.asRanges().stream()
                .filter(range -> range.hasLowerBound() && range.hasUpperBound())
                .map(range -> new AskedInstants(boundaries, ImmutableRangeSet.of(range), test))
                .toList();
    }

    /**
     * The first of them from one time on, and before another.
     */
    OptionalLong first(long from, long until)
    {
        return list(from, until, 1).longStream().findFirst();
    }

    LongList list(long from, long until, int limit)
    {
        LongList instants = new LongArrayList();
        for (Range<Long> range : ranges.subRangeSet(Range.closedOpen(from, Math.max(from, until))).asRanges()) {
            for (long instant = boundaries.atOrAfter(range.lowerEndpoint());
                    instant < range.upperEndpoint() && instants.size() < limit;
                    instant = boundaries.atOrAfter(instant + 1)) {
                Cancellation.check();
                if (test.test(instant)) {
                    instants.add(instant);
                }
            }
        }
        return instants;
    }

    /**
     * About how many lie between two times, if all pass the test.
     */
    public double estimate(long from, long until)
    {
        return ranges.subRangeSet(Range.closedOpen(from, Math.max(from, until))).asRanges().stream()
                .mapToDouble(range -> Math.ceilDiv(range.upperEndpoint() - range.lowerEndpoint(), boundaries.unit().usualMillis()))
                .sum();
    }

    private static ImmutableRangeSet<Long> rangesOf(Domain domain)
    {
        return ImmutableRangeSet.unionOf(domain.getValues().getRanges().getOrderedRanges().stream()
                .map(HistoryRead.Span::of)
                .filter(span -> span.least() <= span.greatest())
                .map(span -> (span.least() == Long.MIN_VALUE ? Range.<Long>all() : Range.atLeast(span.least()))
                        .intersection(span.greatest() == Long.MAX_VALUE ? Range.all() : Range.lessThan(span.greatest() + 1)))
                .toList());
    }
}
