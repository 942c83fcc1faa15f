package dev.tidemark.trino.function;

import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.trino.catalog.BaseTableAccess;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.catalog.Transactions;
import dev.tidemark.trino.handle.PaimonTableHandle;
import io.airlift.slice.Slice;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.function.table.AbstractConnectorTableFunction;
import io.trino.spi.function.table.Argument;
import io.trino.spi.function.table.ArgumentSpecification;
import io.trino.spi.function.table.Descriptor;
import io.trino.spi.function.table.ScalarArgument;
import io.trino.spi.function.table.ScalarArgumentSpecification;
import io.trino.spi.function.table.TableFunctionAnalysis;

import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static io.trino.spi.function.table.ReturnTypeSpecification.GenericTable.GENERIC_TABLE;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * A function of the schema {@code system} whose first two arguments name a table, and whose other arguments are text.
 */
abstract class HistoryFunction
        extends AbstractConnectorTableFunction
{
    private static final String SCHEMA_NAME = "SCHEMA_NAME";
    private static final String TABLE_NAME = "TABLE_NAME";

    private final Transactions transactions;

    HistoryFunction(Transactions transactions, String name, String description, ArgumentSpecification... arguments)
    {
        super("system", name, Lists.asList(required(SCHEMA_NAME), required(TABLE_NAME), arguments), GENERIC_TABLE, description);
        this.transactions = requireNonNull(transactions, "transactions is null");
    }

    static ArgumentSpecification required(String name)
    {
        return ScalarArgumentSpecification.builder().name(name).type(VARCHAR).build();
    }

    @SuppressWarnings("NullAway")
    static ArgumentSpecification optional(String name)
    {
        return ScalarArgumentSpecification.builder().name(name).type(VARCHAR).defaultValue(null).build();
    }

    static Optional<String> find(Map<String, Argument> arguments, String name)
    {
        return Optional.ofNullable((ScalarArgument) arguments.get(name)).map(ScalarArgument::getValue).map(value -> ((Slice) value).toStringUtf8());
    }

    static String get(Map<String, Argument> arguments, String name)
    {
        return find(arguments, name)
                .filter(value -> !value.isEmpty())
                .orElseThrow(() -> error(INVALID_FUNCTION_ARGUMENT, "%s cannot be null or empty", name.toLowerCase(ENGLISH)));
    }

    abstract PaimonTableHandle scan(ConnectorSession session, Tables tables, SchemaTableName name, Table table, Map<String, Argument> arguments);

    @Override
    public final TableFunctionAnalysis analyze(
            ConnectorSession session,
            ConnectorTransactionHandle transaction,
            Map<String, Argument> arguments,
            ConnectorAccessControl accessControl)
    {
        Tables tables = transactions.tables(transaction, session);
        SchemaTableName name = new SchemaTableName(get(arguments, SCHEMA_NAME), get(arguments, TABLE_NAME));
        Table table = tables.get(name);
        // First, since an error about a version tells of the table's history
        BaseTableAccess.check(accessControl, table, Optional.empty());
        PaimonTableHandle handle = scan(session, tables, name, table, arguments);
        BaseTableAccess.check(accessControl, table, Optional.of(handle.schema()));
        return TableFunctionAnalysis.builder()
                .returnedType(new Descriptor(handle.columns().stream().map(column -> new Descriptor.Field(column.name(), Optional.of(column.type()))).toList()))
                .handle(handle)
                .build();
    }
}
