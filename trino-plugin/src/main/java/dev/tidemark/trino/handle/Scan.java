package dev.tidemark.trino.handle;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.tidemark.Internal;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.Boundaries;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.reader.plan.ChangeRange.Commits;
import dev.tidemark.writer.RestorePlan;
import io.trino.spi.connector.ConnectorSession;

import java.time.Instant;
import java.util.OptionalInt;

import static java.util.Locale.ENGLISH;

/**
 * Which rows a table handle stands for.
 */
@Internal
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({
        @JsonSubTypes.Type(Scan.Rows.class), @JsonSubTypes.Type(Scan.Changes.class), @JsonSubTypes.Type(Scan.Difference.class),
        @JsonSubTypes.Type(Scan.Versions.class), @JsonSubTypes.Type(Scan.AtBoundaries.class),
        @JsonSubTypes.Type(Scan.Rewrite.class), @JsonSubTypes.Type(Scan.Archiving.class), @JsonSubTypes.Type(Scan.Restoring.class),
        @JsonSubTypes.Type(Scan.Erasing.class),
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
            case Versions _ -> "versions up to " + snapshot(state);
            case AtBoundaries trend -> "by %s up to %s".formatted(trend.unit().name().toLowerCase(ENGLISH), snapshot(state));
            case Rewrite(OptionalInt buckets) -> buckets.isPresent() ? "rescale to %s buckets".formatted(buckets.orElseThrow()) : "compaction";
            case Archiving _ -> "archiving";
            case Erasing _ -> "erasing";
            case Restoring(RestorePlan plan) -> "restore to " + snapshot(plan.diff().target());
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
     * Each state of each key, up to the handle's state.
     *
     * @param followsLatest whether the session is not pinned
     */
    record Versions(boolean followsLatest)
            implements Scan {}

    /**
     * The rows at the start of each minute, hour or day of the session's zone.
     *
     * @param endMillis no instant is later
     */
    record AtBoundaries(Boundaries.Unit unit, long endMillis, boolean followsLatest)
            implements Scan
    {
        public Trend on(TableState state)
        {
            return new Trend(state, Instant.ofEpochMilli(endMillis), followsLatest);
        }

        public Boundaries boundaries(ConnectorSession session)
        {
            return new Boundaries(unit, session.getTimeZoneKey().getZoneId());
        }
    }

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

    /**
     * No rows either: each split restores some buckets.
     */
    record Restoring(RestorePlan plan)
            implements Scan {}

    /**
     * No rows and no splits: the handle's filter gives the keys to erase.
     *
     * @param hasWholeFilter whether that filter is all of the statement's {@code WHERE} clause
     */
    record Erasing(boolean hasWholeFilter)
            implements Scan {}
}
