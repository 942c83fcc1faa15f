package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Samples.Timed;
import io.trino.testing.QueryRunner;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.DataTypes;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

import static com.google.common.base.Preconditions.checkState;
import static java.lang.String.format;
import static java.util.Locale.ROOT;

/**
 * What a scan of tiny files costs when each is a partition, beside as many in one partition.
 */
final class PartitionCosts
{
    private static final int FILES = 400;
    private static final double TARGET = 2;

    private PartitionCosts() {}

    static List<Cost> prepare(CostBench bench)
            throws Exception
    {
        List<Cost> costs = new ArrayList<>();
        for (int files : List.of(FILES, FILES * Cost.FACTOR)) {
            String subject = format(ROOT, "A scan of %,d files in one partition, and in one each", files);
            costs.add(new Cost(subject, scan(bench, files, 1), scan(bench, files, files), TARGET, Clock::cpu));
        }
        return costs;
    }

    private static Callable<Timed> scan(CostBench bench, int files, int partitions)
            throws Exception
    {
        String table = "files_%s_%s".formatted(files, partitions);
        Schema schema = Schema.newBuilder().column("p", DataTypes.INT()).column("v", DataTypes.INT()).partitionKeys("p").option("write-only", "true").build();
        bench.warehouse().recreate(table, schema);
        BatchWriteBuilder builder = bench.warehouse().open(table).newBatchWriteBuilder();
        List<CommitMessage> written = new ArrayList<>();
        for (int file = 0; file < files; file++) {
            try (BatchTableWrite write = builder.newWrite()) {
                write.write(GenericRow.of(file % partitions, 1));
                written.addAll(write.prepareCommit());
            }
        }
        try (BatchTableCommit commit = builder.newCommit()) {
            commit.commit(written);
        }
        QueryRunner trino = bench.trino();
        // The whole process is timed, since the coordinator's work for each split is not charged to the query
        return () -> Cost.timed(() -> checkState(trino.execute("SELECT sum(v) FROM " + table).getOnlyValue().equals((long) files), "Wrong sum of %s", table));
    }
}
