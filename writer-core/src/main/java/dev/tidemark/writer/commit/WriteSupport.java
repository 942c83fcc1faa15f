package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.TableOption.Handling;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.ReadSupport;

import static dev.tidemark.format.Errors.unsupported;

/**
 * Refuses to change a table with an option that every writer must obey and Tidemark cannot, such as {@code commit.callbacks}, which names
 * classes to call after each commit. {@code options.txt} marks these options {@code refused-writes}.
 */
@Internal
public final class WriteSupport
{
    private WriteSupport() {}

    /**
     * The latest schema, after {@link #check}.
     */
    public static TableSchema checkedSchema(Table table)
    {
        TableSchema schema = table.schemas().latest();
        check(table, schema);
        return schema;
    }

    public static void check(Table table, TableSchema schema)
    {
        ReadSupport.check(table, schema);
        OptionTable.refused(schema, table.branch(), Handling.REFUSED_WRITES).stream().findFirst().ifPresent(key -> {
            throw unsupported("Cannot change table %s: the upkeep that the option '%s' = '%s' asks for is not supported. "
                    + "Write it with Flink or Spark, or remove the option if Paimon allows that", table, key, schema.options().get(key).orElseThrow());
        });
    }

    /**
     * Refuses to rearrange snapshot files behind the back of a catalog that keeps its own record of them.
     */
    public static void checkOwnsVersions(Table table, String action)
    {
        table.authority().versionKeeper().ifPresent(keeper -> {
            throw unsupported("Cannot %s table %s: the %s catalog keeps its versions. Do that through Flink or Spark", action, table, keeper);
        });
    }
}
