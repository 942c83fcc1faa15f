package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableOption.Handling;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.ReadSupport;
import io.trino.spi.TrinoException;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Refuses to change a table whose options ask every writer for upkeep that Tidemark leaves to Flink and Spark.
 */
@Internal
public final class WriteSupport
{
    private WriteSupport() {}

    public static void check(Table table, TableSchema schema)
    {
        ReadSupport.check(table, schema);
        Options options = schema.options();
        OptionTable.refused(schema, table.branch(), Handling.REFUSED_WRITES).stream()
                .findFirst()
                .ifPresent(key -> {
                    throw new TrinoException(NOT_SUPPORTED, ("Cannot change table %s: the upkeep that the option '%s' = '%s' asks for is not supported. "
                            + "Write it with Flink or Spark, or remove the option if Paimon allows that")
                            .formatted(table, key, options.get(key).orElseThrow()));
                });
    }

    /**
     * Refuses to rearrange snapshot files behind the back of a catalog that keeps its own record of them.
     */
    public static void checkOwnsVersions(Table table, String action)
    {
        table.authority().versionKeeper().ifPresent(keeper -> {
            throw new TrinoException(NOT_SUPPORTED, "Cannot %s table %s: the %s catalog keeps its versions. Do that through Flink or Spark"
                    .formatted(action, table, keeper));
        });
    }
}
