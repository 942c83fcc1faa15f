package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import dev.tidemark.trino.handle.TableReference;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorTableExecuteHandle;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * One call of a table procedure.
 *
 * @param arguments as text, so that Jackson can carry them
 */
@Internal
public record PaimonExecuteHandle(TableReference table, TableProcedure procedure, Map<String, String> arguments)
        implements ConnectorTableExecuteHandle
{
    public PaimonExecuteHandle
    {
        requireNonNull(table, "table is null");
        requireNonNull(procedure, "procedure is null");
        arguments = ImmutableMap.copyOf(arguments);
    }

    static PaimonExecuteHandle of(TableReference table, TableProcedure procedure, Map<String, Object> arguments)
    {
        return new PaimonExecuteHandle(table, procedure, Maps.transformValues(
                arguments, value -> value instanceof io.airlift.units.Duration duration ? duration.toJavaTime().toString() : value.toString()));
    }

    Optional<String> text(String name)
    {
        return Optional.ofNullable(arguments.get(name));
    }

    Optional<Long> number(String name)
    {
        return text(name).map(Long::valueOf);
    }

    Optional<Duration> duration(String name)
    {
        return text(name).map(Duration::parse);
    }

    boolean flag(String name)
    {
        return Boolean.parseBoolean(arguments.get(name));
    }

    static Supplier<TrinoException> missing(String name)
    {
        return () -> error(INVALID_PROCEDURE_ARGUMENT, "The argument %s is required", name);
    }

    @Override
    public String toString()
    {
        return "%s of %s".formatted(procedure.name().toLowerCase(ENGLISH), table);
    }
}
