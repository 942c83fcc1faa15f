package dev.tidemark.writer;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.OrphanFiles;
import dev.tidemark.writer.upkeep.Tagging;
import io.airlift.slice.Slice;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A table of BIGINT columns, written and read through the real paths. A row is text such as {@code 1,null,5}, and a record may
 * start with its kind, as in {@code -D 1,null,5}.
 */
public record NumberTable(Storage storage, String warehouse, Clock clock)
{
    public static final TableName NAME = new TableName("plant", "orders");

    public static NumberTable inMemory(FaultyFileSystem files, Clock clock)
    {
        // Without a cache a file that is wrongly deleted is missed at once
        return new NumberTable(new Storage(files, Optional.empty(), new MetadataCache(0)), "memory:///warehouse", clock);
    }

    /**
     * @param options such as {@code primary-key=k}
     */
    public static TableSchema definition(String columns, String... options)
    {
        List<Field> fields = Splitter.on(',').splitToStream(columns).map(name -> new Field(0, name, DataType.of(TypeKind.BIGINT))).toList();
        Map<String, String> values = new LinkedHashMap<>();
        Stream.of(options).forEach(option -> values.put(option.substring(0, option.indexOf('=')), option.substring(option.indexOf('=') + 1)));
        return new TableSchema(0, fields, 0, List.of(), List.of(), Options.of(values), Optional.empty(), 0);
    }

    public NumberTable create(String columns, String... options)
    {
        catalog().createDatabase(NAME.database());
        new TableCreation(catalog(), clock).create(NAME, definition(columns, options));
        return this;
    }

    public Catalog catalog()
    {
        return new FileSystemCatalog(storage, warehouse);
    }

    public Table table()
    {
        return new Table(storage, NAME, warehouse + "/plant.db/orders");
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
        PageBuilder page = new PageBuilder(Collections.<Type>nCopies(schema.fields().size(), BIGINT));
        byte[] kinds = new byte[records.length];
        for (String record : records) {
            kinds[page.getPositionCount()] = (record.startsWith("-D ") ? RowKind.DELETE : RowKind.INSERT).code();
            page.declarePosition();
            List<String> values = Splitter.on(',').splitToList(record.replace("-D ", ""));
            for (int column = 0; column < values.size(); column++) {
                TypeUtils.writeNativeValue(BIGINT, page.getBlockBuilder(column), Longs.tryParse(values.get(column)));
            }
        }
        try (TableWriter writer = new TableWriter(table, schema, options.withClock(clock), newSimpleAggregatedMemoryContext())) {
            writer.write(page.build(), kinds);
            return writer.prepare();
        }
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
        List<Field> columns = state.schema().fields();
        return read(columns, Planner.plan(state, filter, PlanOptions.DEFAULT).splits(), (split, memory) ->
                reader().read(state.table(), state.schemaOf(split.branch()), split, columns, filter, ReadOptions.DEFAULT, memory));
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
        List<String> rows = new ArrayList<>();
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        for (T unit : units) {
            try (PageStream pages = opener.apply(unit, memory)) {
                for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
                    for (int position = 0; position < page.getPositionCount(); position++) {
                        rows.add(text(columns, page.getPage(), position));
                    }
                }
            }
        }
        assertThat(memory.getBytes()).as("memory held after reading").isZero();
        return rows.stream().sorted().toList();
    }

    /**
     * Deletes all unused files, however new.
     */
    public int removeOrphans()
    {
        return new OrphanFiles(table(), Clock.systemUTC()).remove(Duration.ofDays(-1));
    }

    private static String text(List<Field> columns, Page page, int position)
    {
        StringJoiner row = new StringJoiner(",");
        for (int channel = 0; channel < columns.size(); channel++) {
            Object value = TypeUtils.readNativeValue(columns.get(channel).type().storedType(), page.getBlock(channel), position);
            row.add(value instanceof Slice text ? text.toStringUtf8() : String.valueOf(value));
        }
        return row.toString();
    }
}
