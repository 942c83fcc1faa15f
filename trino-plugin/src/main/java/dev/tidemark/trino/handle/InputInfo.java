package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.ChangeRange.Commits;

import java.util.Map;

/**
 * What Trino's query log says about a table that a query has read. A snapshot comes with its commit time, since ids repeat after a rollback.
 */
@Internal
public final class InputInfo
{
    private InputInfo() {}

    public static Map<String, Object> of(PaimonTableHandle handle)
    {
        ImmutableMap.Builder<String, Object> info = ImmutableMap.<String, Object>builder().put("branch", handle.table().branch());
        switch (handle.scan()) {
            case Scan.Rows _, Scan.Rewrite _, Scan.Archiving _ -> put(info, "snapshotId", "commitTime", handle.table().state());
            case Scan.Changes(Commits range) -> info.put("fromSnapshotId", range.after()).put("snapshotId", range.last());
            case Scan.Difference(TableDiff diff, _) -> {
                put(info, "fromSnapshotId", "fromCommitTime", diff.before());
                put(info, "snapshotId", "commitTime", diff.after());
            }
        }
        return info.buildOrThrow();
    }

    private static void put(ImmutableMap.Builder<String, Object> info, String idKey, String timeKey, TableState.Pinned state)
    {
        state.snapshot().ifPresent(snapshot -> info.put(idKey, StateCopy.shownId(snapshot)).put(timeKey, snapshot.time().toString()));
    }
}
