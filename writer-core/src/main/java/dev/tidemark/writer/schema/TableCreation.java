package dev.tidemark.writer.schema;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.WriteSupport;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_FAILED_AFTER_COMMIT;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;
import static io.trino.spi.StandardErrorCode.TABLE_ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * Creates a table, or replaces one with a new definition while keeping its history. A definition is a schema whose id, field ids and time are ignored.
 */
public final class TableCreation
{
    private final Catalog catalog;
    private final Clock clock;

    public TableCreation(Catalog catalog, Clock clock)
    {
        this.catalog = catalog;
        this.clock = clock;
    }

    /**
     * The valid first schema of a definition. Nothing is written.
     */
    public static TableSchema firstSchema(TableSchema definition, Clock clock)
    {
        return toSchema(definition, 0, -1, clock);
    }

    public Table create(TableName name, TableSchema definition)
    {
        return catalog.createTable(name, firstSchema(definition, clock));
    }

    /**
     * Gives the place and the schema for the files of a table that is to appear together with its rows.
     */
    public PendingTable begin(TableName name, TableSchema definition, boolean replace)
    {
        Optional<Table> existing = catalog.findTable(name);
        if (existing.isEmpty()) {
            TableSchema schema = firstSchema(definition, clock);
            return catalog.plannedTable(name).map(table -> new PendingTable(table, schema)).orElseGet(() -> {
                Table table = catalog.createTable(name, schema);
                return new PendingTable(table, table.schemas().latest());
            });
        }
        Table table = existing.get();
        if (!replace) {
            throw new TrinoException(TABLE_ALREADY_EXISTS, "Table '%s' already exists".formatted(name));
        }
        WriteSupport.checkOwnsVersions(table, "replace");
        WriteSupport.check(table, table.schemas().latest());
        TableSchema newest = table.schemas().get(table.schemas().ids().getLast());
        return new PendingTable(table, toSchema(definition, newest.id() + 1, newest.highestFieldId(), clock));
    }

    /**
     * Publishes the schema and commits the rows. If that surely fails, the table is dropped again, or is as before the replacement.
     *
     * @param committer commits to the pending table
     */
    public void finish(PendingTable pending, CommitRequest request, Consumer<CommitRequest> committer)
    {
        Table table = pending.table();
        TableSchema schema = pending.schema();
        if (schema.id() == 0) {
            if (!table.schemas().stillHolds(schema)) {
                catalog.createTable(table.name(), schema);
            }
            commitOrUndo(() -> committer.accept(request), () -> catalog.dropTable(table.name()));
            return;
        }
        TableSchema replaced = table.schemas().latest();
        if (!table.schemas().createReplacement(schema)) {
            throw alteredMeanwhile(table);
        }
        CommitRequest guarded = request.onlyIf(_ -> {
            if (table.schemas().ids().getLast() != schema.id()) {
                throw alteredMeanwhile(table);
            }
        });
        // Paimon does not know to pass over the unused schema
        commitOrUndo(() -> committer.accept(guarded), () -> table.schemas().create(replaced.restoredAfter(schema, clock.millis())));
        table.authority().replaced(table, schema);
    }

    private static void commitOrUndo(Runnable commit, Runnable undo)
    {
        try {
            commit.run();
        }
        catch (TrinoException e) {
            if (!e.getErrorCode().equals(PAIMON_COMMIT_UNKNOWN.toErrorCode()) && !e.getErrorCode().equals(PAIMON_FAILED_AFTER_COMMIT.toErrorCode())) {
                try {
                    undo.run();
                }
                catch (TrinoException failure) {
                    e.addSuppressed(failure);
                }
            }
            throw e;
        }
    }

    private static TableSchema toSchema(TableSchema definition, long id, int highestFieldId, Clock clock)
    {
        List<String> primaryKeys = keys(definition.primaryKeys(), definition.options(), "primary-key");
        List<String> partitionKeys = keys(definition.partitionKeys(), definition.options(), "partition");
        FieldTree tree = new FieldTree(highestFieldId);
        List<Field> fields = definition.fields().stream()
                .map(field -> tree.numbered(primaryKeys.contains(field.name()) ? field.withType(field.type().withNullable(false)) : field))
                .toList();
        Options options = definition.options().without("primary-key").without("partition");
        TableSchema schema = new TableSchema(id, fields, tree.highestId(), partitionKeys, primaryKeys, options, definition.comment(), clock.millis());
        SchemaValidator.validate(schema);
        return schema;
    }

    private static List<String> keys(List<String> declared, Options options, String option)
    {
        if (!declared.isEmpty() && options.contains(option)) {
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "Invalid table definition: the key is given both directly and by the option '%s'".formatted(option));
        }
        return declared.isEmpty() ? options.getList(option) : declared;
    }

    private static TrinoException alteredMeanwhile(Table table)
    {
        return new TrinoException(TRANSACTION_CONFLICT, "Cannot replace table %s: it has been altered meanwhile. Nothing was changed; try again".formatted(table));
    }

    /**
     * A table whose files can be written, and whose schema may not be stored yet.
     */
    public record PendingTable(Table table, TableSchema schema) {}
}
