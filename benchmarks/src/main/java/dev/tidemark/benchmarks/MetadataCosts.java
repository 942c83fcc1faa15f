package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;

import java.time.Instant;
import java.util.List;
import java.util.Map;

import static com.google.common.base.Preconditions.checkState;

/**
 * What it costs to find a few snapshots among many.
 */
final class MetadataCosts
{
    private static final int SNAPSHOTS = 100;
    private static final int EARLY_ID = 5;
    private static final int SEARCHES = 100;

    private MetadataCosts() {}

    static List<Cost> prepare(CostBench bench)
            throws Exception
    {
        Warehouse warehouse = bench.warehouse();
        for (int size : List.of(SNAPSHOTS, SNAPSHOTS * Cost.FACTOR)) {
            SmallCommits commits = new SmallCommits(warehouse, name(size), Map.of());
            commits.commitNothing(commits.table(), size);
        }
        Instant early = warehouse.table(name(SNAPSHOTS)).snapshots().get(EARLY_ID).time();
        return List.of(
                Cost.tenfold("100 cold searches for an instant among %s snapshots", SNAPSHOTS, Cost.FLAT, Clock::wall, size -> () -> Cost.timed(() -> {
                    for (int search = 0; search < SEARCHES; search++) {
                        TableState state = TableState.resolve(warehouse.table(name(size)), new Version.AtInstant(early));
                        checkState(state.snapshot().orElseThrow().id() == EARLY_ID, "Wrong snapshot for %s", early);
                    }
                })),
                listing(bench, "by id", "WHERE snapshot_id <= " + EARLY_ID),
                listing(bench, "by time", "WHERE commit_time <= from_iso8601_timestamp('%s')".formatted(early)),
                listing(bench, "by `LIMIT`", "LIMIT " + EARLY_ID));
    }

    private static Cost listing(CostBench bench, String choice, String clause)
            throws Exception
    {
        return Cost.tenfold("Five rows of `$snapshots` " + choice + ", among %s", SNAPSHOTS, Cost.FLAT, Clock::wall, size -> () -> {
            Timed timed = SqlServer.execute(bench.trino(), "SELECT * FROM \"%s$snapshots\" %s".formatted(name(size), clause));
            checkState(timed.result() instanceof List<?> rows && rows.size() == EARLY_ID, "Wrong rows for %s", clause);
            return timed;
        });
    }

    private static String name(int size)
    {
        return "snapshots_" + size;
    }
}
