package dev.tidemark.writer;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.OrphanFiles;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.predicate.TupleDomain;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A table of BIGINT columns, written and read through the real paths. A row is text such as {@code 1,null,5}, and a record may
 * start with its kind, as in {@code -D 1,null,5}.
 */
public record NumberTable(Warehouse warehouse, Clock clock)
{
    public static final TableName NAME = new TableName("plant", "orders");

    public static NumberTable inMemory(FaultyFileSystem files, Clock clock)
    {
        return new NumberTable(Warehouse.inMemory(files), clock);
    }

    public NumberTable create(String columns, String... options)
    {
        catalog().createDatabase(NAME.database());
        new TableCreation(catalog(), clock).create(NAME, Definitions.schema(columns, options));
        return this;
    }

    public Catalog catalog()
    {
        return warehouse.catalog();
    }

    public Table table()
    {
        return warehouse.table(NAME.toString());
    }

    public Storage storage()
    {
        return warehouse.storage();
    }

    public TableSchema schema()
    {
        return table().schemas().latest();
    }

    public TableCommit committer()
    {
        return new TableCommit(table(), schema(), clock);
    }

    public List<CommitMessage> prepare(String... records)
    {
        return prepare(table(), schema(), WriteOptions.DEFAULT, records);
    }

    public List<CommitMessage> prepare(Table table, TableSchema schema, WriteOptions options, String... records)
    {
        return WrittenTable.prepare(table, schema, options.withClock(clock), Stream.of(records).map(NumberTable::change).toList());
    }

    public CommitResult write(String... records)
    {
        return writeTo(table(), records);
    }

    public CommitResult writeTo(Table branch, String... records)
    {
        TableSchema schema = branch.schemas().latest();
        return new TableCommit(branch, schema, clock).commit(CommitRequest.of(prepare(branch, schema, WriteOptions.DEFAULT, records)));
    }

    public void overwrite(String... records)
    {
        committer().commit(CommitRequest.of(prepare(table(), schema(), WriteOptions.DEFAULT.overwriting(), records)).overwritingWrittenPartitions());
    }

    public CommitRequest prepareCompaction()
    {
        Table table = table();
        List<Optimizer.Task> tasks = Optimizer.compactions(table, _ -> true);
        return Optimizer.request(table, tasks, tasks.stream()
                .flatMap(task -> Optimizer.run(table, task, WriteOptions.DEFAULT.withClock(clock), newSimpleAggregatedMemoryContext()).stream())
                .toList());
    }

    public void compact()
    {
        committer().commit(prepareCompaction());
    }

    public void alter(SchemaChange... changes)
    {
        new SchemaChanges(table(), clock).alter(List.of(changes));
    }

    public void tag(String name)
    {
        new Tagging(table(), clock).create(name, Optional.empty(), Optional.empty());
    }

    public long latestId()
    {
        return table().snapshots().latest().map(Snapshot::id).orElse(0L);
    }

    public List<String> rows()
    {
        return rows(Version.LATEST);
    }

    public List<String> rows(Version version)
    {
        return rows(TableState.resolve(table(), version), TupleDomain.all());
    }

    public static List<String> rows(TableState state, TupleDomain<Integer> filter)
    {
        return texts(TableRows.uncached(state.table()).rows(state, state.schema().fields(), filter));
    }

    public static SplitReader reader()
    {
        return new SplitReader(new MergeCache(0));
    }

    /**
     * The rows of some units of work, sorted as text.
     */
    public static <T> List<String> read(List<Field> columns, List<T> units, BiFunction<T, AggregatedMemoryContext, PageStream> opener)
    {
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        List<String> rows = texts(units.stream().flatMap(unit -> TableRows.rows(columns, opener.apply(unit, memory)).stream()).toList());
        assertThat(memory.getBytes()).as("memory held after reading").isZero();
        return rows;
    }

    /**
     * Deletes all unused files, however new.
     */
    public int removeOrphans()
    {
        return new OrphanFiles(table(), Clock.systemUTC()).remove(Duration.ofDays(-1));
    }

    private static Change change(String record)
    {
        List<Object> values = Splitter.on(',').splitToStream(record.replace("-D ", "")).<Object>map(Longs::tryParse).toList();
        return new Change(record.startsWith("-D ") ? RowKind.DELETE : RowKind.INSERT, values);
    }

    private static List<String> texts(List<List<Object>> rows)
    {
        return rows.stream().map(Joiner.on(',').useForNull("null")::join).sorted().toList();
    }
}
