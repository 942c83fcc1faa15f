package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Tagging;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;

/**
 * What a commit and its upkeep cost beside much metadata. Each timed commit expires a snapshot.
 */
final class CommitCosts
{
    private static final int COMMITS = 5;
    private static final Map<String, String> EXPIRING = Map.of("snapshot.num-retained.min", "3", "snapshot.num-retained.max", "3");

    private CommitCosts() {}

    static List<Cost> prepare(CostBench bench)
            throws Exception
    {
        Warehouse warehouse = bench.warehouse();
        return List.of(
                Cost.tenfold("Five commits beside %s tags", 30, Cost.FLAT, Clock::wall, tags -> withTags(warehouse, tags)),
                Cost.tenfold("Five commits beside %s branches", 5, Cost.FLAT, Clock::wall, branches -> withBranches(warehouse, branches, 1)),
                Cost.tenfold("Five commits beside a branch of %s snapshots", 30, Cost.FLAT, Clock::wall, commits -> withBranches(warehouse, 1, commits)));
    }

    private static Callable<Timed> withTags(Warehouse warehouse, int tags)
    {
        SmallCommits commits = new SmallCommits(warehouse, "tags_" + tags, EXPIRING);
        for (int tag = 0; tag < tags; tag++) {
            commits.commitNothing(commits.table(), 1);
            new Tagging(commits.table(), commits.clock()).create("t" + tag, Optional.empty(), Optional.empty());
        }
        return timed(commits);
    }

    private static Callable<Timed> withBranches(Warehouse warehouse, int branches, int snapshots)
    {
        SmallCommits commits = new SmallCommits(warehouse, "branches_%s_%s".formatted(branches, snapshots), EXPIRING);
        for (int branch = 0; branch < branches; branch++) {
            commits.commit(commits.table(), 1);
            commits.commitNothing(new Branching(commits.table(), commits.clock()).create("b" + branch, Optional.empty()), snapshots);
        }
        return timed(commits);
    }

    private static Callable<Timed> timed(SmallCommits commits)
    {
        new Expiry(commits.table(), commits.clock()).expireOlderThan(Duration.ZERO);
        return () -> Cost.timed(() -> commits.commit(commits.table(), COMMITS));
    }
}
