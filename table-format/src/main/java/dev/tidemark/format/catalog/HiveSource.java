package dev.tidemark.format.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.schema.TableSchema;

import java.util.List;
import java.util.Map;

/**
 * A Hive table as the metastore describes it, to be copied into a Paimon table that then takes its name.
 *
 * @param target an empty folder for the copy, which no catalog knows, so that commits to it need no lock
 * @param definition the columns, with the partition columns last
 * @param switchOver makes the name mean the copy. It fails if the metastore's description has changed.
 */
@Internal
public record HiveSource(Table target, TableSchema definition, List<Part> parts, Runnable switchOver)
{
    /**
     * The folder of one partition, or of a table without partitions.
     *
     * @param values the text of each partition column, as the metastore has it
     */
    public record Part(String location, FileFormat format, Map<String, String> values) {}
}
