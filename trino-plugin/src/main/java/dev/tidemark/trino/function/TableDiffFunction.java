package dev.tidemark.trino.function;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.table.Argument;

import java.util.Map;

/**
 * The true difference of two states of a table.
 */
@Internal
public final class TableDiffFunction
        extends HistoryFunction
{
    private static final String FROM_VERSION = "FROM_VERSION";
    private static final String TO_VERSION = "TO_VERSION";

    public TableDiffFunction(Transactions transactions)
    {
        super(transactions, "table_diff", "The rows that differ between two snapshots, tags or times", required(FROM_VERSION), required(TO_VERSION));
    }

    @Override
    PaimonTableHandle scan(ConnectorSession session, Tables tables, SchemaTableName name, Table table, Map<String, Argument> arguments)
    {
        TableState before = tables.namedState(session, table, get(arguments, FROM_VERSION));
        TableState after = tables.namedState(session, table, get(arguments, TO_VERSION));
        return PaimonTableHandle.of(name, after, new Scan.Difference(TableDiff.of(before, after), false));
    }
}
