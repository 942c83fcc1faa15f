package dev.tidemark.writer.schema;

import com.google.errorprone.annotations.FormatMethod;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;

import java.util.stream.Stream;

/**
 * A group of rules that checks one definition. {@link SchemaValidator} runs all groups.
 */
abstract class Rules
{
    protected final TableSchema schema;
    protected final Options options;
    private final Violations violations;

    Rules(TableSchema schema, Violations violations)
    {
        this.schema = schema;
        this.options = schema.options();
        this.violations = violations;
    }

    abstract Stream<Runnable> all();

    @FormatMethod
    final boolean require(boolean condition, String rule, Object... arguments)
    {
        return violations.require(condition, rule, arguments);
    }

    /**
     * If a feature is switched on, requires a condition. The message is "'feature' needs ...".
     */
    final void needs(OptionKey<Boolean> feature, boolean condition, String what)
    {
        require(!isOn(feature) || condition, "'%s' needs %s", feature.key(), what);
    }

    final boolean isOn(OptionKey<Boolean> option)
    {
        return option.orDefault(options);
    }

    final boolean isSet(OptionKey<?> option)
    {
        return option.isSet(options);
    }
}
