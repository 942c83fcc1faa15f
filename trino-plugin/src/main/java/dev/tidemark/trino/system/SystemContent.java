package dev.tidemark.trino.system;

import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;

/**
 * The columns and rows of a system table, apart from its name and who may read it.
 */
interface SystemContent
{
    List<ColumnMetadata> columns();

    /**
     * @param filter by column number; rows that fail it may be returned
     */
    ConnectorPageSource read(TupleDomain<Integer> filter);
}
