package dev.tidemark.writer;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.writer.change.WriteReconciler;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.commit.Committer;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;

import java.time.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static dev.tidemark.writer.TableRows.assertSameRows;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Writes a table in {@link PlainValues plain values}. Messages pass through their serialised form, as they do between processes.
 */
public record WrittenTable(Table table, WriteOptions options)
{
    public WrittenTable(Table table)
    {
        this(table, WriteOptions.DEFAULT);
    }

    public List<List<Object>> rows()
    {
        return new TableRows(table).rows();
    }

    public void assertRows(Collection<List<Object>> expected)
    {
        assertSameRows("Tidemark's read", rows(), expected);
    }

    public TableSchema schema()
    {
        return table.schemas().latest();
    }

    public CommitResult write(Change... changes)
    {
        return commit(prepare(List.of(changes)));
    }

    /**
     * Commits the changes, for a chain of calls.
     */
    public WrittenTable with(Change... changes)
    {
        return with(List.of(changes));
    }

    public WrittenTable with(List<Change> changes)
    {
        commit(prepare(changes));
        return this;
    }

    public List<CommitMessage> prepare(List<Change> changes)
    {
        return prepare(table, schema(), options, changes);
    }

    public static List<CommitMessage> prepare(Table table, TableSchema schema, WriteOptions options, List<Change> changes)
    {
        return withMemory(memory -> {
            try (TableWriter writer = new TableWriter(table, schema, options, memory)) {
                write(writer, schema, changes);
                return CommitMessage.fromBytes(CommitMessage.toBytes(writer.prepare()));
            }
        });
    }

    public void write(TableWriter writer, List<Change> changes)
    {
        write(writer, schema(), changes);
    }

    private static void write(TableWriter writer, TableSchema schema, List<Change> changes)
    {
        for (List<Change> part : Lists.partition(changes, Math.max(1, changes.size() / 5))) {
            writer.write(page(schema, Lists.transform(part, Change::values)), Bytes.toArray(Lists.transform(part, change -> change.kind().code())));
        }
    }

    /**
     * One statement on a table with a key, as of the latest snapshot.
     */
    public List<CommitMessage> prepareStatement(List<List<Object>> deletes, List<List<Object>> replacements, List<List<Object>> inserts)
    {
        TableSchema schema = schema();
        return withMemory(memory -> {
            try (RowChangeWriter writer = new RowChangeWriter(table, schema, table.snapshots().latest(), options, memory)) {
                writer.insert(page(schema, inserts));
                writer.replace(page(schema, replacements));
                writer.delete(page(schema, deletes));
                return writer.prepare();
            }
        });
    }

    public CommitResult commit(List<CommitMessage> messages)
    {
        return commit(CommitRequest.of(CommitMessage.fromBytes(CommitMessage.toBytes(messages))));
    }

    public CommitResult commit(CommitRequest request)
    {
        return committer().commit(request);
    }

    public Committer committer()
    {
        return new Committer(table, schema(), options.clock(), new WriteReconciler(table, schema(), options.clock()));
    }

    public WrittenTable compact()
    {
        run(Optimizer.compactions(table, _ -> true));
        return this;
    }

    public void run(List<Optimizer.Task> tasks)
    {
        commit(Optimizer.request(
                table, tasks, withMemory(memory -> tasks.stream().flatMap(task -> Optimizer.run(table, task, options, memory).stream()).toList())));
    }

    public void addColumn(String name)
    {
        alter(new SchemaChange.AddColumn(name, DataType.of(TypeKind.BIGINT)));
    }

    public WrittenTable alter(SchemaChange... changes)
    {
        new SchemaChanges(table, options.clock()).alter(List.of(changes));
        return this;
    }

    public WrittenTable tag(String name)
    {
        new Tagging(table, options.clock()).create(name, Optional.empty(), Optional.empty());
        return this;
    }

    /**
     * Expires all snapshots but the latest.
     */
    public void expire()
    {
        new Expiry(table, Clock.offset(options.clock(), Duration.ofMinutes(1))).expireOlderThan(Duration.ZERO);
    }

    public byte[] onlyFile()
    {
        return table.storage().read(table.paths(schema()).dataFile(Iterables.getOnlyElement(files())));
    }

    public List<ManifestEntry> files()
    {
        return TableFiles.latest(table).allFiles();
    }

    /**
     * The data, changelog and index files on disk that no snapshot refers to.
     */
    public Set<String> orphans()
    {
        Set<String> names = table.storage().listFiles(table.location()).stream()
                .map(file -> file.location().fileName())
                .filter(name -> Stream.of("data-", "changelog-", "index-").anyMatch(name::startsWith) && !name.startsWith("index-manifest-"))
                .collect(Collectors.toCollection(HashSet::new));
        for (Snapshot snapshot : table.snapshots().all()) {
            for (ManifestEntry entry : table.manifests().liveFiles(snapshot)) {
                names.remove(entry.file().fileName());
                entry.file().extraFiles().forEach(names::remove);
            }
            snapshot.changelogManifestList().ifPresent(list -> table.manifests().entries(list).forEach(entry -> names.remove(entry.file().fileName())));
            table.manifests().indexEntries(snapshot).forEach(entry -> names.remove(entry.fileName()));
        }
        return names;
    }

    public static Page page(TableSchema schema, List<List<Object>> rows)
    {
        return PlainValues.page(PlainValues.types(schema.fields()), rows);
    }

    public static <T> T withMemory(Function<AggregatedMemoryContext, T> work)
    {
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        T result = work.apply(memory);
        assertThat(memory.getBytes()).as("memory held after writing").isZero();
        return result;
    }
}
