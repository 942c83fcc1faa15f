package dev.tidemark.writer.option;

import dev.tidemark.Internal;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.row.PartitionPaths;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * Reads the time that the values of a partition stand for.
 */
@Internal
public final class PartitionTimes
{
    private static final OptionKey<Optional<String>> FORMATTER = OptionKeys.PARTITION_TIMESTAMP_FORMATTER;
    private static final OptionKey<Optional<String>> PATTERN = OptionKeys.PARTITION_TIMESTAMP_PATTERN;
    private static final DateTimeFormatter DEFAULT_FORMAT = new DateTimeFormatterBuilder()
            .appendPattern("u-M-d[ H:m:s")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.LENIENT);

    private final PartitionPaths spelling;
    private final Optional<String> pattern;
    private final DateTimeFormatter formatter;

    /**
     * @param readsTemporalTypes Paimon finds no time in a DATE or TIMESTAMP value, and so never expires such a partition
     */
    public PartitionTimes(TableSchema schema, boolean readsTemporalTypes)
    {
        Options options = schema.options();
        this.spelling = new PartitionPaths(schema.partitionFields(), options.with(OptionKeys.PARTITION_LEGACY_NAME.key(), String.valueOf(!readsTemporalTypes)));
        this.pattern = PATTERN.get(options);
        this.formatter = formatter(options);
    }

    /**
     * The times that every written partition must have under {@code partition.timestamp-format.strict}; empty if any partition will do.
     */
    public static Optional<PartitionTimes> required(TableSchema schema)
    {
        Options options = schema.options();
        boolean applies = !schema.partitionKeys().isEmpty() && (FORMATTER.isSet(options) || PATTERN.isSet(options));
        return applies && OptionKeys.PARTITION_TIMESTAMP_FORMAT_STRICT.get(options) ? Optional.of(new PartitionTimes(schema, false)) : Optional.empty();
    }

    public static void validate(Options options)
    {
        formatter(options);
        OptionKeys.PARTITION_EXPIRATION_TIME.get(options);
    }

    /**
     * Empty if the values are null or do not parse.
     */
    public Optional<LocalDateTime> of(BinaryRow partition)
    {
        Map<String, String> texts = spelling.texts(partition);
        String text = pattern.orElse("$" + texts.keySet().iterator().next());
        for (String column : texts.keySet().stream().sorted(Comparator.comparingInt(String::length).reversed()).toList()) {
            text = text.replace("$" + column, texts.getOrDefault(column, ""));
        }
        try {
            TemporalAccessor parsed = formatter.parse(text);
            return Optional.of(LocalDate.from(parsed).atTime(Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT)));
        }
        catch (DateTimeException _) {
            return Optional.empty();
        }
    }

    /**
     * Why a partition that stands for no time cannot be written; empty for any other.
     */
    public Optional<String> obstacle(BinaryRow partition)
    {
        if (of(partition).isPresent()) {
            return Optional.empty();
        }
        return Optional.of("the partition %s is not a time by '%s' and '%s', as 'partition.timestamp-format.strict' demands. Correct the value or the options"
                .formatted(spelling.texts(partition), PATTERN, FORMATTER));
    }

    private static DateTimeFormatter formatter(Options options)
    {
        try {
            return FORMATTER.get(options).map(custom -> DateTimeFormatter.ofPattern(custom, Locale.ROOT)).orElse(DEFAULT_FORMAT);
        }
        catch (IllegalArgumentException e) {
            throw error(PAIMON_INVALID_DEFINITION, e, "Option '%s' is not a pattern of a time: %s", FORMATTER, e.getMessage());
        }
    }
}
