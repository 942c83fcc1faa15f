package dev.tidemark.writer.schema;

import com.google.errorprone.annotations.FormatMethod;
import dev.tidemark.format.type.Field;
import io.trino.spi.TrinoException;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * Refuses the rules that a definition breaks, except those that the table broke in the same way before. A table that an earlier
 * release let through can thus be altered, and be mended one step at a time.
 */
final class Violations
{
    private final Set<List<Object>> known = new HashSet<>();
    private boolean learning;

    /**
     * Runs rules without refusing, and tolerates from then on what they find.
     */
    void tolerate(List<Runnable> rules)
    {
        learning = true;
        for (Runnable rule : rules) {
            try {
                rule.run();
            }
            catch (TrinoException _) {
                // A definition that cannot even be read excuses nothing: the change has to mend it
            }
        }
        learning = false;
    }

    /**
     * @param arguments a {@link Field} is printed as its name. It stays the same violation under a new name, but not under a new type.
     * @return the condition, so that rules which build on it can be skipped
     */
    @FormatMethod
    boolean require(boolean condition, String rule, Object... arguments)
    {
        if (condition) {
            return true;
        }
        List<Object> identity = List.of(rule, Stream.of(arguments)
                .map(argument -> argument instanceof Field field ? List.of(field.id(), field.type().withNullable(true)) : argument)
                .toList());
        if (learning) {
            known.add(identity);
        }
        else if (!known.contains(identity)) {
            Object[] printed = Stream.of(arguments).map(argument -> argument instanceof Field field ? field.name() : argument).toArray();
            throw new TrinoException(PAIMON_INVALID_DEFINITION, "Invalid table definition: " + rule.formatted(printed));
        }
        return false;
    }
}
