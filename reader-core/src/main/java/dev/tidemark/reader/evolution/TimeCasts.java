package dev.tidemark.reader.evolution;

import com.google.common.math.LongMath;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.evolution.Casts.Cast;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;

import static io.trino.spi.type.Timestamps.MILLISECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MILLISECONDS_PER_SECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.time.ZoneOffset.UTC;

/**
 * Casts among dates, times and timestamps. Like Paimon, they go through the zone of the JVM, and divide towards zero.
 */
final class TimeCasts
{
    private TimeCasts() {}

    static @Nullable Cast fromTime(Atomic from, Atomic to)
    {
        Type source = from.storedType();
        if (isTimestamp(to)) {
            return switch (from.kind()) {
                case DATE -> value -> fromWallClock(Instant.ofEpochMilli((long) value * MILLISECONDS_PER_DAY), to);
                case TIME -> value -> fromWallClock(Instant.ofEpochMilli((long) value / PICOSECONDS_PER_MILLISECOND), to);
                default -> value -> {
                    Instant instant = from.kind() == to.kind() ? Instants.toInstant(source, value) : moveToKind(wallClock(value, from), to);
                    return Instants.fromInstant(to.storedType(), from.size() > to.size() ? truncate(instant, to.size()) : instant);
                };
            };
        }
        if (!isTimestamp(from)) {
            return null;
        }
        return switch (to.kind()) {
            case DATE -> value -> {
                long millis = wallClock(value, from).toEpochMilli();
                return from.kind() == TypeKind.TIMESTAMP ? millis / MILLISECONDS_PER_DAY : floorDiv(millis, MILLISECONDS_PER_DAY);
            };
            case TIME -> value -> (long) floorMod(wallClock(value, from).toEpochMilli(), MILLISECONDS_PER_DAY) * PICOSECONDS_PER_MILLISECOND;
            case INT, BIGINT -> value -> Casts.toNumber(Instants.toInstant(source, value).toEpochMilli() / MILLISECONDS_PER_SECOND, to);
            default -> null;
        };
    }

    static @Nullable Cast fromEpochSeconds(Atomic to)
    {
        if (!isTimestamp(to)) {
            return null;
        }
        return value -> {
            Instant instant = Instant.ofEpochSecond((long) value);
            return Instants.fromInstant(to.storedType(), to.kind() == TypeKind.TIMESTAMP ? instant : inJvmZone(instant));
        };
    }

    /**
     * What a clock in the zone of the JVM shows, as a time in UTC.
     */
    static Instant wallClock(Object timestamp, Atomic type)
    {
        Instant instant = Instants.toInstant(type.storedType(), timestamp);
        return type.kind() == TypeKind.TIMESTAMP ? instant : inJvmZone(instant);
    }

    static Object fromWallClock(Instant wallClock, Atomic to)
    {
        return Instants.fromInstant(to.storedType(), moveToKind(wallClock, to));
    }

    private static Instant moveToKind(Instant wallClock, Atomic to)
    {
        return to.kind() == TypeKind.TIMESTAMP ? wallClock : LocalDateTime.ofInstant(wallClock, UTC).atZone(ZoneId.systemDefault()).toInstant();
    }

    private static Instant inJvmZone(Instant instant)
    {
        return LocalDateTime.ofInstant(instant, ZoneId.systemDefault()).toInstant(UTC);
    }

    private static Instant truncate(Instant instant, int precision)
    {
        long unitNanos = LongMath.pow(10, 9 - precision);
        if (precision > 3) {
            return instant.minusNanos(instant.getNano() % unitNanos);
        }
        long millis = instant.toEpochMilli();
        return Instant.ofEpochMilli(millis - millis % (unitNanos / NANOSECONDS_PER_MILLISECOND));
    }

    private static boolean isTimestamp(Atomic type)
    {
        return type.kind() == TypeKind.TIMESTAMP || type.kind() == TypeKind.TIMESTAMP_LTZ;
    }
}
