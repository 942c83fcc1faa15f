package dev.tidemark.benchmarks;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.TableCreation;
import io.trino.spi.Page;
import io.trino.spi.block.LongArrayBlock;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * A table without a key that takes one row in each commit, by a clock that moves a minute each time.
 */
final class SmallCommits
{
    private static final Instant START = Instant.parse("2024-01-01T00:00:00Z");

    private final AtomicReference<Instant> now = new AtomicReference<>(START);
    private final WriteOptions options;
    private final Table table;

    SmallCommits(Warehouse warehouse, String name, Map<String, String> tableOptions)
    {
        InstantSource source = now::get;
        options = WriteOptions.DEFAULT.withClock(source.withZone(ZoneOffset.UTC));
        List<Field> fields = List.of(new Field(0, "v", DataType.of(TypeKind.BIGINT)));
        TableSchema definition = new TableSchema(0, fields, 0, List.of(), List.of(), Options.of(tableOptions), Optional.empty(), 0);
        Catalog catalog = new FileSystemCatalog(Storage.local(), warehouse.root().toString());
        table = new TableCreation(catalog, options.clock()).create(new TableName(Warehouse.DATABASE, name), definition);
    }

    Table table()
    {
        return table;
    }

    java.time.Clock clock()
    {
        return options.clock();
    }

    /**
     * Makes snapshots quickly, without upkeep.
     */
    void commitNothing(Table branch, int times)
    {
        for (int commit = 0; commit < times; commit++) {
            now.updateAndGet(time -> time.plus(Duration.ofMinutes(1)));
            new MetadataCommits(branch, options.clock()).commitNothing();
        }
    }

    /**
     * Commits as an {@code INSERT} does, with a new writer and a new committer each time.
     */
    void commit(Table branch, int times)
    {
        for (int commit = 0; commit < times; commit++) {
            now.updateAndGet(time -> time.plus(Duration.ofMinutes(1)));
            TableSchema schema = branch.schemas().latest();
            try (TableWriter writer = new TableWriter(branch, schema, options, newSimpleAggregatedMemoryContext())) {
                writer.write(new Page(new LongArrayBlock(1, Optional.empty(), new long[] {commit})));
                new TableCommit(branch, schema, options.clock()).commit(CommitRequest.of(1, writer.prepare(1)));
            }
        }
    }
}
