package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.TableFiles;
import io.trino.spi.Page;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.FileStoreTable;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Function;

import static com.google.common.base.Preconditions.checkState;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.lang.Math.max;

/**
 * Writes the {@code updated} shape with each library under the same table options, and has each compact the files that
 * Paimon wrote. Every resulting table must give the same checksum to Paimon's reader. Then Tidemark writes and compacts
 * ten times the input in a small heap.
 */
public final class WriteBenchmark
{
    private static final int FACTOR = 10;
    private static final String HEAP = "-Xmx1g";
    private static final String PAIMON = "written_by_paimon";
    private static final String TIDEMARK = "written_by_tidemark";
    private static final String SOURCE = "written_to_compact";

    private final Warehouse warehouse;
    private final long keys;
    private Clock excluded = Clock.ZERO;
    private long rows;

    private WriteBenchmark(Warehouse warehouse, long keys)
    {
        this.warehouse = warehouse;
        this.keys = keys;
    }

    static String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        new WriteBenchmark(warehouse, max(1, warehouse.keys() / FACTOR)).compare(1);
        return new WriteBenchmark(warehouse, warehouse.keys()).compare(rounds);
    }

    static String runLarge(Warehouse warehouse)
            throws Exception
    {
        return Jvm.fork(HEAP, WriteBenchmark.class, warehouse.directory(), warehouse.keys() * FACTOR);
    }

    /**
     * Fills an empty table with the {@code updated} shape, by Tidemark's writer.
     */
    static void fill(Warehouse warehouse, String name)
            throws Exception
    {
        WriteBenchmark benchmark = new WriteBenchmark(warehouse, warehouse.keys());
        WriteInput input = new WriteInput(warehouse.keys(), false);
        for (int commit = 0; commit < WriteInput.COMMITS; commit++) {
            benchmark.commitWithTidemark(benchmark.warehouse.table(name), input, commit);
            if (commit == 0) {
                benchmark.compactWithTidemark(name);
            }
        }
    }

    public static void main(String[] arguments)
            throws Exception
    {
        Benchmark.silenceLibraries();
        long keys = Long.parseLong(arguments[1]);
        WriteBenchmark benchmark = new WriteBenchmark(new Warehouse(Path.of(arguments[0]), keys), keys);
        Clock write = benchmark.writeWithTidemark(true);
        Clock compaction = benchmark.compactWithTidemark(TIDEMARK);
        long live = TableFiles.latest(benchmark.warehouse.table(TIDEMARK)).allFiles().stream().mapToLong(entry -> entry.file().rowCount()).sum();
        checkState(live > keys * 0.97 && live <= keys, "%s rows are left of %s keys", live, keys);
        System.out.print(Report.header("Tidemark, keys in no order, " + HEAP, List.of("records", "write, CPU / wall ms", "full compaction, CPU / wall ms"))
                .append(Report.row("%,d keys".formatted(keys), List.of("%,d".formatted(benchmark.rows), both(write), both(compaction)))));
        benchmark.warehouse.recreate(TIDEMARK, Shape.UPDATED.schema());
    }

    private static String both(Clock clock)
    {
        return Report.number(clock.cpu()) + " / " + Report.number(clock.wall());
    }

    private String compare(int rounds)
            throws Exception
    {
        StringBuilder report = Report.header("`updated`, %,d keys".formatted(keys), List.of(
                "Paimon, CPU ms", "Tidemark, CPU ms", "times faster", "Paimon, wall ms", "Tidemark, wall ms", "size against Paimon's"));
        report.append(race("write, keys in no order", rounds, () -> writeWithPaimon(true), () -> writeWithTidemark(true)));
        report.append(race("write, keys ascending", rounds, () -> writeWithPaimon(false), () -> writeWithTidemark(false)));
        Warehouse.copy(warehouse.location(PAIMON), warehouse.location(SOURCE));
        report.append(race(
                "full compaction",
                rounds,
                () -> {
                    Warehouse.copy(warehouse.location(SOURCE), warehouse.location(PAIMON));
                    return time(() -> warehouse.compact(warehouse.open(PAIMON)));
                },
                () -> {
                    Warehouse.copy(warehouse.location(SOURCE), warehouse.location(TIDEMARK));
                    return compactWithTidemark(TIDEMARK);
                }));
        return report.toString();
    }

    private String race(String title, int rounds, Callable<Clock> paimon, Callable<Clock> tidemark)
            throws Exception
    {
        List<Samples> samples = Samples.interleave(List.of(() -> new Timed(title, paimon.call()), () -> new Timed(title, tidemark.call())), 0, rounds, false);
        Scan all = Query.ALL.scans(Shape.UPDATED, keys).getFirst();
        checkState(
                new PaimonReader(warehouse.open(TIDEMARK)).read(all).equals(new PaimonReader(warehouse.open(PAIMON)).read(all)),
                "Checksums differ after %s",
                title);
        String row = Report.row(title, List.of(
                samples.get(0).describe(Clock::cpu),
                samples.get(1).describe(Clock::cpu),
                samples.get(0).ratioTo(samples.get(1), Clock::cpu),
                samples.get(0).describe(Clock::wall),
                samples.get(1).describe(Clock::wall),
                String.format(Locale.ROOT, "%.2f", (double) bytes(TIDEMARK) / bytes(PAIMON))));
        System.err.printf("%,d keys %s", keys, row);
        return row;
    }

    private Clock writeWithPaimon(boolean scattered)
            throws Exception
    {
        warehouse.recreate(PAIMON, Shape.UPDATED.schema());
        FileStoreTable table = warehouse.open(PAIMON);
        WriteInput input = new WriteInput(keys, scattered);
        return time(() -> {
            for (int commit = 0; commit < WriteInput.COMMITS; commit++) {
                int number = commit;
                warehouse.commit(table, write -> feed(input, number, chunk -> () -> {
                    for (GenericRow row : chunk) {
                        write.write(row);
                    }
                }));
            }
        });
    }

    private Clock writeWithTidemark(boolean scattered)
            throws Exception
    {
        warehouse.recreate(TIDEMARK, Shape.UPDATED.schema());
        Table table = warehouse.table(TIDEMARK);
        WriteInput input = new WriteInput(keys, scattered);
        Clock clock = time(() -> {
            for (int commit = 0; commit < WriteInput.COMMITS; commit++) {
                commitWithTidemark(table, input, commit);
            }
        });
        rows = input.rows();
        return clock;
    }

    private void commitWithTidemark(Table table, WriteInput input, int commit)
            throws Exception
    {
        TableSchema schema = table.schemas().latest();
        try (TableWriter writer = new TableWriter(table, schema, WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            feed(input, commit, chunk -> {
                Page page = WriteInput.page(schema, chunk);
                byte[] kinds = WriteInput.kinds(chunk);
                return () -> writer.write(page, kinds);
            });
            commit(table, writer.prepare());
        }
    }

    private Clock compactWithTidemark(String name)
            throws Exception
    {
        Table table = warehouse.table(name);
        return time(() -> commit(table, Optimizer.compactions(table, _ -> true).stream()
                .flatMap(task -> Optimizer.run(table, task, WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext()).stream())
                .toList()));
    }

    /**
     * Only the work that each chunk is turned into counts: not making the chunk, nor putting it in a library's own form.
     */
    private void feed(WriteInput input, int commit, Function<List<GenericRow>, Work> preparation)
            throws Exception
    {
        Clock[] idleSince = {Clock.now()};
        input.generate(commit, chunk -> {
            Work work = preparation.apply(chunk);
            excluded = excluded.plus(idleSince[0].elapsed());
            work.run();
            idleSince[0] = Clock.now();
        });
    }

    private Clock time(Work work)
            throws Exception
    {
        System.gc();
        excluded = Clock.ZERO;
        Clock start = Clock.now();
        work.run();
        return start.plus(excluded).elapsed();
    }

    private long bytes(String name)
    {
        return TableFiles.latest(warehouse.table(name)).allFiles().stream().mapToLong(entry -> entry.file().fileSize()).sum();
    }

    private static void commit(Table table, List<CommitMessage> messages)
    {
        new TableCommit(table, table.schemas().latest(), WriteOptions.DEFAULT.clock()).commit(CommitRequest.of(messages));
    }
}
