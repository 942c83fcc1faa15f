package dev.tidemark.ingest.condition;

import io.airlift.slice.Slice;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.Chars;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;
import org.joda.time.DateTimeZone;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.DecimalConversions.longDecimalToDouble;
import static io.trino.spi.type.DecimalConversions.longDecimalToReal;
import static io.trino.spi.type.DecimalConversions.shortDecimalToDouble;
import static io.trino.spi.type.DecimalConversions.shortDecimalToReal;
import static io.trino.spi.type.Decimals.longTenToNth;

/**
 * The types in which Trino compares values. Two types of one family are compared in the one that is declared later here.
 */
enum CommonType
{
    BOOLEAN,
    EXACT,
    REAL,
    DOUBLE,
    CHAR,
    VARCHAR,
    VARBINARY,
    TIME,
    TIMESTAMP,
    INSTANT;

    /**
     * Empty for arrays, maps, rows and variants.
     */
    static Optional<CommonType> of(Type type)
    {
        return Optional.ofNullable(switch (type) {
            case BooleanType _ -> BOOLEAN;
            case TinyintType _, SmallintType _, IntegerType _, BigintType _, DecimalType _ -> EXACT;
            case RealType _ -> REAL;
            case DoubleType _ -> DOUBLE;
            case CharType _ -> CHAR;
            case VarcharType _ -> VARCHAR;
            case VarbinaryType _ -> VARBINARY;
            case TimeType _ -> TIME;
            case DateType _, TimestampType _ -> TIMESTAMP;
            case TimestampWithTimeZoneType _ -> INSTANT;
            default -> null;
        });
    }

    /**
     * The narrowest type that this one can be compared with.
     */
    CommonType family()
    {
        return switch (this) {
            case EXACT, REAL, DOUBLE -> EXACT;
            case CHAR, VARCHAR -> CHAR;
            case TIMESTAMP, INSTANT -> TIMESTAMP;
            case BOOLEAN, VARBINARY, TIME -> this;
        };
    }

    /**
     * A plain value in the form that {@link #compare} takes.
     *
     * @param zone in which a date or a timestamp becomes an instant
     */
    Object convert(Type type, Object plain, DateTimeZone zone)
    {
        return switch (this) {
            case BOOLEAN, VARBINARY, TIME -> plain;
            case EXACT -> plain instanceof Long whole ? BigDecimal.valueOf(whole) : plain;
            case REAL -> (double) (type instanceof DecimalType decimal ? toReal(decimal, (BigDecimal) plain) : ((Number) plain).floatValue());
            case DOUBLE -> type instanceof DecimalType decimal ? toDouble(decimal, (BigDecimal) plain) : ((Number) plain).doubleValue();
            case CHAR, VARCHAR -> utf8Slice((String) plain);
            case TIMESTAMP -> plain instanceof LocalDate date ? date.atStartOfDay() : plain;
            case INSTANT -> toInstant(plain, zone);
        };
    }

    /**
     * The sign of the difference. Empty if either is NaN, which has no place in the order.
     */
    OptionalInt compare(Object left, Object right)
    {
        if (isNaN(left) || isNaN(right)) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(switch (this) {
            case BOOLEAN -> ((Boolean) left).compareTo((Boolean) right);
            case EXACT -> ((BigDecimal) left).compareTo((BigDecimal) right);
            // Adding zero makes -0 equal to 0
            case REAL, DOUBLE -> Double.compare((double) left + 0.0, (double) right + 0.0);
            case CHAR -> Chars.compareChars((Slice) left, (Slice) right);
            case VARCHAR -> ((Slice) left).compareTo((Slice) right);
            case VARBINARY -> Arrays.compareUnsigned((byte[]) left, (byte[]) right);
            case TIME -> ((Duration) left).compareTo((Duration) right);
            case TIMESTAMP -> ((LocalDateTime) left).compareTo((LocalDateTime) right);
            case INSTANT -> ((Instant) left).compareTo((Instant) right);
        });
    }

    boolean areIdentical(Object left, Object right)
    {
        return compare(left, right).orElse(1) == 0 || (isNaN(left) && isNaN(right));
    }

    private static boolean isNaN(Object value)
    {
        return value instanceof Double number && number.isNaN();
    }

    // Trino's casts use Joda-Time, which differs from java.time in the hour that a clock change repeats

    private static Instant toInstant(Object plain, DateTimeZone zone)
    {
        if (plain instanceof LocalDate date) {
            Instant midnight = date.atStartOfDay().toInstant(ZoneOffset.UTC);
            return midnight.minusMillis(zone.getOffset(midnight.toEpochMilli()));
        }
        if (plain instanceof LocalDateTime local) {
            Instant asUtc = local.toInstant(ZoneOffset.UTC);
            return asUtc.plusMillis(zone.convertLocalToUTC(asUtc.toEpochMilli(), false) - asUtc.toEpochMilli());
        }
        return (Instant) plain;
    }

    private static float toReal(DecimalType type, BigDecimal value)
    {
        return Float.intBitsToFloat((int) (type.isShort()
                ? shortDecimalToReal(value.unscaledValue().longValueExact(), longTenToNth(value.scale()))
                : longDecimalToReal(Int128.valueOf(value.unscaledValue()), value.scale())));
    }

    private static double toDouble(DecimalType type, BigDecimal value)
    {
        return type.isShort()
                ? shortDecimalToDouble(value.unscaledValue().longValueExact(), longTenToNth(value.scale()))
                : longDecimalToDouble(Int128.valueOf(value.unscaledValue()), value.scale());
    }
}
