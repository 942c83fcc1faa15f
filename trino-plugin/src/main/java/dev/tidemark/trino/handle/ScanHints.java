package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.tidemark.Internal;
import dev.tidemark.reader.plan.Limit;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/**
 * What the optimizer has said of the use of a scan's rows.
 *
 * @param columns the field ids of those that the query reads, once it is known
 */
@Internal
public record ScanHints(Optional<Set<Integer>> columns, Optional<Limit> limit, Optional<Buckets> buckets)
{
    public static final ScanHints NONE = new ScanHints(Optional.empty(), Optional.empty(), Optional.empty());

    public ScanHints
    {
        columns = columns.map(ImmutableSet::copyOf);
        requireNonNull(limit, "limit is null");
        requireNonNull(buckets, "buckets is null");
    }

    public ScanHints withColumns(Set<Integer> fieldIds)
    {
        return new ScanHints(Optional.of(fieldIds), limit, buckets);
    }

    public ScanHints withLimit(Limit newLimit)
    {
        return new ScanHints(columns, Optional.of(newLimit), buckets);
    }

    public ScanHints withBuckets(Buckets newBuckets)
    {
        return new ScanHints(columns, limit, Optional.of(newBuckets));
    }

    /**
     * For {@code EXPLAIN}.
     */
    String describe()
    {
        return limit.map(first -> " limit=" + first.rows() + (first.order().isEmpty() ? "" : " in order")).orElse("")
                + buckets.map(layout -> " by " + layout.partitioning()).orElse("");
    }

    /**
     * The plan relies on this: rows that are equal in these columns are read on one node.
     *
     * @param columns the bucket key, and perhaps more of the primary key
     */
    public record Buckets(BucketPartitioning partitioning, List<PaimonColumnHandle> columns, Together together)
    {
        public Buckets
        {
            columns = ImmutableList.copyOf(columns);
        }
    }

    /**
     * How close rows are that are equal in the columns of {@link Buckets}.
     */
    public enum Together
    {
        ON_ONE_NODE,
        /**
         * Each bucket is read as one split.
         */
        IN_ONE_SPLIT,
        /**
         * There are no two such rows.
         */
        IN_ONE_ROW,
    }
}
