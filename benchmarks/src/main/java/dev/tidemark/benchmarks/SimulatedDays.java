package dev.tidemark.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.TableCreation;
import io.trino.filesystem.FileEntry;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Writes a {@link Workload} under a simulated clock, in a JVM of its own. Each commit does its compaction, archiving and expiry by the default options.
 * Later runs reuse the table, and one that was interrupted goes on from its last commit.
 */
public final class SimulatedDays
{
    private static final String HEAP = "-Xmx512m";

    private SimulatedDays() {}

    /**
     * The table's folder at the end of a day, and what writing that day took.
     *
     * @param heap the writer's live bytes, with the metadata that it has read that day
     */
    record Day(long number, long files, long bytes, long cpuMillis, long heap) {}

    static List<Day> prepare(Warehouse warehouse, Workload workload)
            throws IOException, InterruptedException
    {
        Path diary = diary(warehouse.root(), workload);
        if (read(diary).stream().noneMatch(day -> day.number() == workload.days())) {
            Jvm.fork(HEAP, SimulatedDays.class, warehouse.root(), new ObjectMapper().writeValueAsString(workload));
        }
        return read(diary);
    }

    public static void main(String[] arguments)
            throws IOException
    {
        Benchmark.silenceLibraries();
        write(Path.of(arguments[0]), new ObjectMapper().readValue(arguments[1], Workload.class));
    }

    private static void write(Path root, Workload workload)
            throws IOException
    {
        AtomicReference<Instant> now = new AtomicReference<>(workload.timeOf(0));
        InstantSource source = now::get;
        WriteOptions options = WriteOptions.DEFAULT.withClock(source.withZone(ZoneOffset.UTC));
        Catalog catalog = new FileSystemCatalog(Storage.local(), root.toString());
        TableName name = new TableName(Warehouse.DATABASE, workload.tableName());
        if (catalog.findDatabase(name.database()).isEmpty()) {
            catalog.createDatabase(name.database());
        }
        Table table = catalog.findTable(name).orElseGet(() -> new TableCreation(catalog, options.clock()).create(name, workload.definition()));
        TableSchema schema = table.schemas().latest();
        TableCommit committer = new TableCommit(table, schema, options.clock());
        int done = table.snapshots().latest().map(latest -> workload.commitAt(latest.time())).orElse(-1);
        try (TableWriter writer = new TableWriter(table, schema, options, newSimpleAggregatedMemoryContext())) {
            for (int day = Math.ceilDiv(Math.max(done, 0), workload.commitsPerDay()); day <= workload.days(); day++) {
                Clock start = Clock.now();
                while (done < day * workload.commitsPerDay()) {
                    done++;
                    now.set(workload.timeOf(done));
                    writer.write(workload.rowsOf(done));
                    committer.commit(CommitRequest.of(done, writer.prepare(done)));
                }
                long cpu = Math.round(start.elapsed().cpu());
                long heap = Jvm.liveHeap();
                table.storage().cache().clear();
                List<FileEntry> files = table.storage().listFiles(table.location());
                String line = new ObjectMapper().writeValueAsString(new Day(day, files.size(), files.stream().mapToLong(FileEntry::length).sum(), cpu, heap));
                Files.write(diary(root, workload), List.of(line), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                System.err.printf("Writing %s: %s%n", workload.tableName(), line);
            }
        }
    }

    private static List<Day> read(Path diary)
            throws IOException
    {
        return Files.exists(diary) ? new ObjectMapper().readerFor(Day.class).<Day>readValues(Files.readString(diary)).readAll() : List.of();
    }

    private static Path diary(Path root, Workload workload)
    {
        return root.resolve(workload.tableName() + ".days");
    }
}
