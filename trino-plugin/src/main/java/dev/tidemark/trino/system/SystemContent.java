package dev.tidemark.trino.system;

import dev.tidemark.format.schema.TableSchema;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Optional;

/**
 * The columns and rows of a system table, apart from its name and who may read it.
 */
interface SystemContent
{
    List<ColumnMetadata> columns();

    /**
     * The schema of the table's rows, if these may come from its history archive.
     */
    default Optional<TableSchema> rowSchema()
    {
        return Optional.empty();
    }

    /**
     * @param filter by column number; rows that fail it may be returned
     */
    ConnectorPageSource read(TupleDomain<Integer> filter);
}
