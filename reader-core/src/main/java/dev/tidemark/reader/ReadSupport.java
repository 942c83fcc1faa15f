package dev.tidemark.reader;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableOption.Handling;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType.Unsupported;
import dev.tidemark.format.type.Field;
import io.trino.spi.TrinoException;

import java.util.List;
import java.util.Optional;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ROOT;

/**
 * Refuses the options under which reading a table in the ordinary way would give wrong rows without an error.
 */
@Api
public final class ReadSupport
{
    private ReadSupport() {}

    public static void check(Table table, TableSchema schema)
    {
        OptionTable.refused(schema, table.branch(), Handling.REFUSED).stream().findFirst().ifPresent(key -> {
            throw refusal(table, schema.options(), key);
        });
    }

    /**
     * The schema to read a past state with, or a refusal.
     */
    @Internal
    public static TableSchema checked(Table table, long schemaId)
    {
        return checked(table, table.schemas().get(schemaId));
    }

    @Internal
    public static TableSchema checked(Table table, TableSchema schema)
    {
        check(table, schema);
        return withUnreadableColumnsMarked(schema);
    }

    @Internal
    public static List<Field> readableColumns(TableSchema schema)
    {
        return schema.fields().stream().filter(field -> field.type().isSupported()).toList();
    }

    /**
     * A table that is under the catalog's row filters now must not be read through a version from before they applied.
     */
    static void checkPastIsReadable(Table table, TableSchema current)
    {
        if (OptionKeys.QUERY_AUTH_ENABLED.get(current)) {
            throw refusal(table, current.options(), OptionKeys.QUERY_AUTH_ENABLED.key());
        }
    }

    /**
     * Gives the type {@link Unsupported} to the columns whose values are not where their type says, so that the others can be read.
     */
    public static TableSchema withUnreadableColumnsMarked(TableSchema schema)
    {
        List<String> refused = OptionTable.refused(schema, Table.MAIN_BRANCH, Handling.REFUSED_COLUMN);
        List<Field> fields = schema.fields().stream()
                .map(field -> refused.stream().flatMap(key -> unreadableBecause(schema.options(), key, field).stream()).findFirst()
                        .filter(_ -> field.type().isSupported())
                        .map(option -> "STORED UNDER " + option.toUpperCase(ROOT))
                        .map(name -> field.withType(new Unsupported(name, "\"" + name + "\"", true)))
                        .orElse(field))
                .toList();
        return new TableSchema(
                schema.id(),
                fields,
                schema.highestFieldId(),
                schema.partitionKeys(),
                schema.primaryKeys(),
                schema.options(),
                schema.comment(),
                schema.timeMillis());
    }

    // The column is either in the key of the option or in its value
    private static Optional<String> unreadableBecause(Options options, String key, Field field)
    {
        Optional<String> subject = OptionTable.subject(key);
        if (subject.isEmpty()) {
            return Optional.of(key).filter(_ -> options.getList(key).contains(field.name()));
        }
        return subject.filter(field.name()::equals)
                .map(column -> key.substring("fields.%s.".formatted(column).length()) + "=" + options.get(key).orElseThrow());
    }

    private static TrinoException refusal(Table table, Options options, String key)
    {
        return new TrinoException(
                NOT_SUPPORTED,
                "Cannot read table %s: the option '%s' = '%s' is not supported. Read it with Flink or Spark, or remove the option if Paimon allows that"
                        .formatted(table, key, options.get(key).orElseThrow()));
    }
}
