package dev.tidemark.trino.handle;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.tidemark.Internal;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.ChangeRange.Commits;

import java.util.OptionalInt;

/**
 * Which rows a table handle stands for.
 */
@Internal
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
        @JsonSubTypes.Type(Scan.Rows.class), @JsonSubTypes.Type(Scan.Changes.class), @JsonSubTypes.Type(Scan.Difference.class),
        @JsonSubTypes.Type(Scan.Rewrite.class), @JsonSubTypes.Type(Scan.Archiving.class),
})
public sealed interface Scan
{
    /**
     * For {@code EXPLAIN}.
     */
    default String describe(TableState.Pinned state)
    {
        return switch (this) {
            case Rows(boolean readOptimized) -> snapshot(state) + (readOptimized ? " read-optimized" : "");
            case Changes(Commits range) -> "%s of snapshots (%s, %s]".formatted(range.changelog() ? "changelog" : "delta", range.after(), range.last());
            case Difference(TableDiff diff, _) -> "difference from %s to %s".formatted(snapshot(diff.before()), snapshot(diff.after()));
            case Rewrite(OptionalInt buckets) -> buckets.isPresent() ? "rescale to %s buckets".formatted(buckets.orElseThrow()) : "compaction";
            case Archiving _ -> "archiving";
        };
    }

    private static String snapshot(TableState.Pinned state)
    {
        return state.snapshot().map(snapshot -> "snapshot=%s (%s)".formatted(StateCopy.shownId(snapshot), snapshot.time())).orElse("snapshot=none");
    }

    /**
     * The rows of the handle's state.
     */
    record Rows(boolean readOptimized)
            implements Scan {}

    /**
     * The records that some commits wrote.
     */
    record Changes(Commits range)
            implements Scan {}

    /**
     * @param onlyNewRows whether to give just the rows that are new or different, without the kind of change
     */
    record Difference(TableDiff diff, boolean onlyNewRows)
            implements Scan {}

    /**
     * No rows at all: each split rewrites some files.
     *
     * @param bucketCount to rescale to; empty to compact
     */
    record Rewrite(OptionalInt bucketCount)
            implements Scan {}

    /**
     * No rows either: each split archives some history.
     */
    record Archiving()
            implements Scan {}
}
