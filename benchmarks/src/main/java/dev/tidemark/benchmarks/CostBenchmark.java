package dev.tidemark.benchmarks;

import picocli.CommandLine.Option;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

import static java.lang.String.format;
import static java.util.Locale.ROOT;

/**
 * Whether cost follows the job. Each job is timed at two sizes in turn, and the ratio stands beside its target.
 */
final class CostBenchmark
{
    private static final int WARMUPS = 5;
    private static final int ROUNDS_FACTOR = 2;

    @Option(names = "--costs", split = ",", description = "What the part costs measures")
    private Set<Group> groups = EnumSet.allOf(Group.class);

    enum Group
    {
        COMMITS,
        METADATA,
        FOLDS,
        PARTITIONS,
    }

    private static List<Cost> prepare(Group group, CostBench bench)
            throws Exception
    {
        return switch (group) {
            case FOLDS -> FoldCosts.prepare(bench);
            case PARTITIONS -> PartitionCosts.prepare(bench);
            case COMMITS -> CommitCosts.prepare(bench);
            case METADATA -> MetadataCosts.prepare(bench);
        };
    }

    String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        StringBuilder table = Report.header("Cost and size", List.of("Small, ms", "Large, ms", "Times", "Target", "Result"));
        try (CostBench bench = new CostBench(warehouse.directory())) {
            for (Group group : groups) {
                for (Cost cost : prepare(group, bench)) {
                    table.append(measure(cost, rounds));
                }
            }
        }
        return table.toString();
    }

    private static String measure(Cost cost, int rounds)
            throws Exception
    {
        List<Samples> samples = Samples.interleave(List.of(cost.small(), cost.large()), WARMUPS, rounds * ROUNDS_FACTOR, false);
        Samples small = samples.getFirst();
        Samples large = samples.getLast();
        return Report.row(cost.subject(), List.of(
                small.describe(cost.time()),
                large.describe(cost.time()),
                large.ratioTo(small, cost.time()),
                format(ROOT, "%.1f", cost.target()),
                large.median(cost.time()) <= cost.target() * small.median(cost.time()) ? "met" : "**missed**"));
    }
}
