package dev.tidemark.conformance.write;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.RowChangeWriter;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.Committer;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestConcurrentWriters
{
    private static final String SUM = "merge-engine=aggregation fields.n.aggregate-function=sum ";

    @TempDir
    static Path directory;

    /**
     * Long-lived writers add to the same keys, and new keys fill bucket after bucket.
     */
    @ParameterizedTest
    @ValueSource(strings = {
            "bucket=2",
            "dynamic-bucket.target-row-num=7 changelog-producer=input",
            "dynamic-bucket.target-row-num=7 deletion-vectors.enabled=true",
            "dynamic-bucket.target-row-num=7 partition=p",
    })
    void testNothingIsLostOrDoubled(String options)
            throws Exception
    {
        int writers = 3;
        int commits = 2 * Seeds.count(4);
        WrittenTable table = create(SUM + options);
        Map<Long, Long> sums = new ConcurrentHashMap<>();
        int[] seeds = Seeds.random().ints(writers).toArray();
        runTogether(writers, writer -> {
            Random random = Seeds.random(seeds[writer]);
            Committer committer = table.committer();
            try (TableWriter output = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
                for (int commit = 1; commit <= commits; commit++) {
                    List<Long> keys = random.longs(6, 0, 4L * commit).boxed().toList();
                    table.write(output, keys.stream().map(key -> insert(key, 1, writer)).toList());
                    committer.commit(CommitRequest.of(commit, output.prepare(commit)));
                    keys.forEach(key -> sums.merge(key, 1L, Long::sum));
                }
            }
        });
        // Paimon finds the keys where they are
        if (!options.contains("partition")) {
            PaimonTable.of(table).commit(sums.keySet().stream().map(key -> insert(key, 0, 0)).toList());
        }
        List<List<Object>> expected = sums.entrySet().stream().map(sum -> row(sum.getKey(), sum.getValue())).toList();
        assertSameRows("Paimon's read", PaimonTable.of(table).rows().stream().map(row -> row.subList(0, 2)).toList(), expected);
        assertThat(table.orphans()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=1", "deletion-vectors.enabled=true", SUM + "bucket=1"})
    void testIncrementsBesideAStreamOfOtherKeys(String options)
            throws Exception
    {
        int clients = 5;
        WrittenTable table = create(options);
        table.write(insert(1, 0, 0));
        runTogether(clients + 1, client -> {
            if (client == clients) {
                IntStream.range(2, 8).forEach(key -> table.write(insert(key, 0, 0)));
                return;
            }
            while (!increment(table)) {
                Thread.yield();
            }
        });
        assertThat(PaimonTable.of(table).rows()).hasSize(7).contains(row(1, clients, 0));
        assertThat(table.orphans()).isEmpty();
    }

    @Test
    void testOvertakenWriteHasItsLookupChangelog()
    {
        WrittenTable table = create("bucket=1 changelog-producer=lookup");
        List<CommitMessage> overtaken = table.prepare(List.of(insert(1, 1, 0)));
        table.write(insert(2, 2, 0));
        long before = PaimonTable.of(table).latestSnapshotId();
        table.commit(overtaken);

        assertThat(PaimonTable.of(table)
                .rows("incremental-between=%s,%s".formatted(before, PaimonTable.of(table).latestSnapshotId()), "incremental-between-scan-mode=changelog"))
                .containsExactly(row(1, 1, 0));
        assertThat(table.orphans()).isEmpty();
    }

    @Test
    void testRescaleConflictsWithAWrite()
    {
        WrittenTable table = create("bucket=1");
        List<List<Object>> rows = IntStream.range(0, 20).mapToObj(key -> row(key, key, 0)).toList();
        table.write(rows.stream().map(row -> insert(row.toArray())).toArray(Change[]::new));
        PaimonTable.of(table).setOptions("bucket=3");
        assertThatThrownBy(() -> table.write(insert(1, 1, 0))).hasMessageContaining("rescale the table");

        List<Optimizer.Task> stale = Optimizer.rescales(table.table(), _ -> true);
        PaimonTable.of(table).commit(List.of(insert(1, 1, 0)), "bucket=1");
        assertThatThrownBy(() -> table.run(stale)).hasMessageContaining("written to while it was rescaled");

        table.run(Optimizer.rescales(table.table(), _ -> true));
        PaimonTable.of(table).commit(rows.stream().map(row -> insert(row.toArray())).toList());
        PaimonTable.of(table).assertRows(rows);
        assertThat(table.files()).extracting(ManifestEntry::bucket).contains(0, 1, 2);
    }

    private static boolean increment(WrittenTable table)
    {
        TableState state = TableState.resolve(table.table(), Version.LATEST);
        List<Object> old = new TableRows(table.table()).rows(state, state.schema().fields(), TupleDomain.all()).stream()
                .filter(row -> row.getFirst().equals(1L)).findAny().orElseThrow();
        List<CommitMessage> messages;
        try (RowChangeWriter writer = new RowChangeWriter(
                state.table(), state.schema(), state.snapshot(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            writer.delete(WrittenTable.page(state.schema(), List.of(old)));
            writer.replace(WrittenTable.page(state.schema(), List.of(row(1, (long) old.get(1) + 1, 0))));
            messages = writer.prepare();
        }
        Committer committer = table.committer();
        try {
            committer.commit(CommitRequest.of(messages));
            return true;
        }
        catch (TrinoException e) {
            assertThat(e.getErrorCode()).as("%s", e).isEqualTo(TRANSACTION_CONFLICT.toErrorCode());
            committer.abort(messages);
            return false;
        }
    }

    private static void runTogether(int threads, IntConsumer work)
            throws Exception
    {
        try (ExecutorService executor = Executors.newFixedThreadPool(threads)) {
            for (Future<?> done : IntStream.range(0, threads).<Future<?>>mapToObj(thread -> executor.submit(() -> work.accept(thread))).toList()) {
                done.get();
            }
        }
    }

    private static WrittenTable create(String options)
    {
        String name = "t" + UUID.randomUUID().toString().replace("-", "");
        return new WrittenTable(new PaimonWarehouse(directory).create(name, "k BIGINT, n BIGINT, p INT", ("primary-key=k " + options).split(" ")).tidemark());
    }
}
