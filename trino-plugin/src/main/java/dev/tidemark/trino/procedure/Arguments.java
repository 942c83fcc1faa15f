package dev.tidemark.trino.procedure;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.INVALID_PROCEDURE_ARGUMENT;

/**
 * The arguments of a table procedure, as text so that Jackson can carry them.
 */
@Internal
public record Arguments(Map<String, String> values)
{
    public Arguments
    {
        values = ImmutableMap.copyOf(values);
    }

    static Arguments of(Map<String, Object> values)
    {
        return new Arguments(Maps.transformValues(
                values, value -> value instanceof io.airlift.units.Duration duration ? duration.toJavaTime().toString() : value.toString()));
    }

    Optional<String> text(String name)
    {
        return Optional.ofNullable(values.get(name));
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
        return Boolean.parseBoolean(values.get(name));
    }

    static Supplier<TrinoException> missing(String name)
    {
        return () -> error(INVALID_PROCEDURE_ARGUMENT, "The argument %s is required", name);
    }
}
