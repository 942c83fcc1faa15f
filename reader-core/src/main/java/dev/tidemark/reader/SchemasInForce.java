package dev.tidemark.reader;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.lineage.PastCommits;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Finds the schemas that a commit was read with. An {@code ALTER} makes no snapshot. Whatever the clocks say, it came between the commits whose
 * schema ids enclose it.
 */
@Internal
public record SchemasInForce(Table table, Lineage lineage)
{
    /**
     * @param commit the one in force at the instant
     */
    public TableSchema at(Snapshot commit, Instant instant)
    {
        return after(commit, commit.schemaId(), PastCommits.of(table).find(commit.id() + 1)).reversed().stream()
                .filter(schema -> !Instant.ofEpochMilli(schema.timeMillis()).isAfter(instant))
                .findFirst()
                .orElseGet(() -> table.schemas().get(commit.schemaId()));
    }

    /**
     * The schemas above an id that came into force while a commit was the latest, oldest first.
     *
     * @param next the commit that followed it
     */
    public List<TableSchema> after(Snapshot commit, long schemaId, Optional<Snapshot> next)
    {
        return LongStream.rangeClosed(schemaId + 1, next.map(Snapshot::schemaId).orElseGet(() -> table.schemas().latest().id()))
                .mapToObj(table.schemas()::get)
                .filter(schema -> schema.timeMillis() > 0 && lineage.appliesTo(schema, commit))
                .toList();
    }
}
