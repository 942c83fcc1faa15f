package dev.tidemark.cli.demo;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.spi.PageBuilder;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * A table of the demo. Rows are gathered, then committed as of a time in the past.
 */
final class DemoTable
{
    private static final Map<String, String> KEEP_HISTORY = ImmutableMap.of("bucket", "1", "tidemark.history.retention", "400 d");

    private final Table table;
    private final TableSchema schema;
    private final PageBuilder rows;

    DemoTable(Catalog catalog, TableName name, List<Field> columns, Map<String, String> options, Clock clock)
    {
        Options all = Options.of(ImmutableMap.<String, String>builder().putAll(KEEP_HISTORY).putAll(options).buildOrThrow());
        TableSchema definition = new TableSchema(0, columns, columns.size() - 1, List.of(), List.of(columns.getFirst().name()), all, Optional.empty(), 0);
        table = new TableCreation(catalog, clock).create(name, definition);
        schema = table.schemas().latest();
        rows = new PageBuilder(columns.stream().map(column -> column.type().storedType()).toList());
    }

    /**
     * A column that is left out is null, which leaves it as it was.
     */
    void add(Map<String, Object> values)
    {
        rows.declarePosition();
        for (int channel = 0; channel < schema.fields().size(); channel++) {
            Field column = schema.fields().get(channel);
            Object value = values.get(column.name());
            writeNativeValue(column.type().storedType(), rows.getBlockBuilder(channel), value instanceof String text ? utf8Slice(text) : value);
        }
    }

    /**
     * Leaves upkeep to {@link #archiveAndExpire}, which takes the whole week in one batch.
     */
    void commit(String author, Clock clock)
    {
        if (rows.isEmpty()) {
            return;
        }
        try (TableWriter writer = new TableWriter(table, schema, WriteOptions.DEFAULT.withClock(clock), newSimpleAggregatedMemoryContext())) {
            writer.write(rows.build());
            new TableCommit(table, schema, clock).commitWithoutUpkeep(CommitRequest.of(writer.prepare()).by(new Authorship(author, Optional.empty())));
        }
        rows.reset();
    }

    void tag(String name, Clock clock)
    {
        new Tagging(table, clock).create(name, Optional.empty(), Optional.empty());
    }

    /**
     * Leaves only the latest snapshot.
     */
    void archiveAndExpire(Clock clock)
    {
        new HistoryUpkeep(table, clock).archive(newSimpleAggregatedMemoryContext());
        new Expiry(table, clock).expireOlderThan(Duration.ZERO);
    }
}
