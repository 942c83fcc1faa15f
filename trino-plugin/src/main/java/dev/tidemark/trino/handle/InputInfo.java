package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.reader.Receipt;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.ChangeRange.Commits;

import java.util.Map;

/**
 * What Trino's query log says about a table that a query has read. Its {@link Receipt} leads back to exactly those rows.
 */
@Internal
public final class InputInfo
{
    /**
     * Ends the receipt of a scan that has read only the fully compacted rows.
     */
    public static final String READ_OPTIMIZED = "/ro";

    private InputInfo() {}

    public static Map<String, Object> of(PaimonTableHandle handle)
    {
        ImmutableMap.Builder<String, Object> info = ImmutableMap.<String, Object>builder().put("branch", handle.table().branch());
        switch (handle.scan()) {
            case Scan.Versions _, Scan.AtBoundaries _ -> {
                put(info, "snapshotId", "commitTime", handle.table().state());
                info.put("receipt", Receipt.of(handle.table().branch(), handle.table().state()).toString());
            }
            case Scan.Rows(boolean readOptimized) -> {
                put(info, "snapshotId", "commitTime", handle.table().state());
                // All rows of a tag that was copied from the archive are fully compacted
                boolean partial = readOptimized && handle.schema().hasPrimaryKey() && handle.table().state().snapshot().filter(StateCopy::isCopy).isEmpty();
                info.put("receipt", Receipt.of(handle.table().branch(), handle.table().state()) + (partial ? READ_OPTIMIZED : ""));
            }
            case Scan.Rewrite _, Scan.Archiving _, Scan.Restoring _, Scan.Erasing _ -> put(info, "snapshotId", "commitTime", handle.table().state());
            case Scan.Changes(Commits range) -> info.put("fromSnapshotId", range.after()).put("snapshotId", range.last());
            case Scan.Difference(TableDiff diff, _) -> {
                put(info, "fromSnapshotId", "fromCommitTime", diff.before());
                put(info, "snapshotId", "commitTime", diff.after());
                info.put("fromReceipt", Receipt.of(handle.table().branch(), diff.before()).toString());
                info.put("receipt", Receipt.of(handle.table().branch(), diff.after()).toString());
            }
        }
        return info.buildOrThrow();
    }

    private static void put(ImmutableMap.Builder<String, Object> info, String idKey, String timeKey, TableState.Pinned state)
    {
        state.snapshot().ifPresent(snapshot -> info.put(idKey, StateCopy.shownId(snapshot)).put(timeKey, snapshot.time().toString()));
    }
}
