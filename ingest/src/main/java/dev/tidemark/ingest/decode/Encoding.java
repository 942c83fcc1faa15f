package dev.tidemark.ingest.decode;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.ingest.value.Conventions.EpochUnit;
import dev.tidemark.ingest.value.EncodedValues;

import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;

import static dev.tidemark.ingest.value.Conventions.EpochUnit.DAYS;
import static dev.tidemark.ingest.value.Conventions.EpochUnit.MICROS;
import static dev.tidemark.ingest.value.Conventions.EpochUnit.MILLIS;
import static dev.tidemark.ingest.value.Conventions.EpochUnit.NANOS;
import static java.util.Objects.requireNonNullElse;

/**
 * A logical type of Avro, Kafka Connect or Debezium: the column that holds it, and the way from its wire value to a plain one.
 */
record Encoding(DataType type, UnaryOperator<Object> decoder)
{
    private static final int MAX_PRECISION = 38;

    static Encoding plain(DataType type)
    {
        return new Encoding(type, UnaryOperator.identity());
    }

    static Optional<Encoding> ofConnectName(String name, Map<?, ?> parameters)
    {
        return Optional.ofNullable(switch (name.replaceFirst("^(io\\.debezium\\.(time|data)|org\\.apache\\.kafka\\.connect\\.data)\\.", "")) {
            case "Decimal" -> decimal(number(parameters, "connect.decimal.precision", MAX_PRECISION), number(parameters, "scale", 0));
            case "VariableScaleDecimal" -> new Encoding(
                    decimalType(MAX_PRECISION, 18),
                    value -> value instanceof Map<?, ?> parts && parts.get("scale") instanceof Long scale && parts.get("value") instanceof Object unscaled
                            ? EncodedValues.decimal(unscaled, scale)
                            : value);
            case "Date" -> date();
            case "Time" -> time(MILLIS);
            case "MicroTime" -> time(MICROS);
            case "NanoTime" -> time(NANOS);
            case "Timestamp" -> timestamp(MILLIS);
            case "MicroTimestamp" -> timestamp(MICROS);
            case "NanoTimestamp" -> timestamp(NANOS);
            case "Bits" -> new Encoding(DataType.BYTES, value -> reversed(EncodedValues.bytes(value)));
            // MySQL's years start at 1901, and its binlog counts the year 0 from 1900 too
            case "Year" -> new Encoding(DataType.of(TypeKind.INT), value -> value instanceof Number year && year.longValue() == 1900 ? (Object) 0L : value);
            case "ZonedTimestamp" -> plain(DataType.of(TypeKind.TIMESTAMP_LTZ, 6));
            default -> null;
        });
    }

    static Optional<Encoding> ofAvroName(String name, int precision, int scale)
    {
        return Optional.ofNullable(switch (name) {
            case "decimal" -> decimal(precision, scale);
            case "date" -> date();
            case "time-millis" -> time(MILLIS);
            case "time-micros" -> time(MICROS);
            case "timestamp-millis" -> instant(MILLIS);
            case "timestamp-micros" -> instant(MICROS);
            case "timestamp-nanos" -> instant(NANOS);
            case "local-timestamp-millis" -> timestamp(MILLIS);
            case "local-timestamp-micros" -> timestamp(MICROS);
            case "local-timestamp-nanos" -> timestamp(NANOS);
            default -> null;
        });
    }

    /**
     * Text, for a decimal that is wider than a column can be.
     */
    static DataType decimalType(int precision, int scale)
    {
        return precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision
                ? new DataType.Atomic(TypeKind.DECIMAL, precision, scale, true)
                : DataType.STRING;
    }

    private static Encoding decimal(int precision, int scale)
    {
        return new Encoding(decimalType(precision, scale), value -> value instanceof Number ? value : EncodedValues.decimal(value, scale));
    }

    // Debezium puts the lowest byte first
    private static byte[] reversed(byte[] bytes)
    {
        byte[] copy = bytes.clone();
        Bytes.reverse(copy);
        return copy;
    }

    private static Encoding date()
    {
        return counted(DataType.of(TypeKind.DATE), days -> EncodedValues.timestamp(days, DAYS).toLocalDate());
    }

    private static Encoding time(EpochUnit unit)
    {
        return counted(DataType.of(TypeKind.TIME, 3), count -> EncodedValues.duration(count, unit));
    }

    private static Encoding timestamp(EpochUnit unit)
    {
        return counted(DataType.of(TypeKind.TIMESTAMP, digits(unit)), count -> EncodedValues.timestamp(count, unit));
    }

    private static Encoding instant(EpochUnit unit)
    {
        return counted(DataType.of(TypeKind.TIMESTAMP_LTZ, digits(unit)), count -> EncodedValues.instant(count, unit));
    }

    private static Encoding counted(DataType type, LongFunction<Object> decoder)
    {
        return new Encoding(type, value -> value instanceof Long count ? decoder.apply(count) : value);
    }

    private static int digits(EpochUnit unit)
    {
        return 3 * (unit.ordinal() - EpochUnit.SECONDS.ordinal());
    }

    private static int number(Map<?, ?> parameters, String name, int defaultValue)
    {
        return requireNonNullElse(Ints.tryParse(String.valueOf(parameters.get(name))), defaultValue);
    }
}
