package dev.tidemark.trino.procedure;

import dev.tidemark.Internal;
import dev.tidemark.trino.handle.TableReference;
import io.trino.spi.connector.ConnectorTableExecuteHandle;

import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * One call of a table procedure.
 */
@Internal
public record PaimonExecuteHandle(TableReference table, TableProcedure procedure, Arguments arguments)
        implements ConnectorTableExecuteHandle
{
    public PaimonExecuteHandle
    {
        requireNonNull(table, "table is null");
        requireNonNull(procedure, "procedure is null");
        requireNonNull(arguments, "arguments is null");
    }

    @Override
    public String toString()
    {
        return "%s of %s".formatted(procedure.name().toLowerCase(ENGLISH), table);
    }
}
