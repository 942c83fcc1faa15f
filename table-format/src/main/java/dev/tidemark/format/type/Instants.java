package dev.tidemark.format.type;

import dev.tidemark.Api;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.time.Instant;

import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MICROSECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_NANOSECOND;
import static java.lang.Math.addExact;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.lang.Math.multiplyExact;

/**
 * One view of the four native forms of a timestamp. A timestamp without a zone is taken as a time in UTC.
 */
@Api
public final class Instants
{
    private Instants() {}

    public static Instant toInstant(Type type, Object value)
    {
        return switch (value) {
            case LongTimestamp timestamp -> ofMicros(timestamp.getEpochMicros()).plusNanos(timestamp.getPicosOfMicro() / PICOSECONDS_PER_NANOSECOND);
            case LongTimestampWithTimeZone timestamp -> Instant.ofEpochMilli(timestamp.getEpochMillis())
                    .plusNanos(timestamp.getPicosOfMilli() / PICOSECONDS_PER_NANOSECOND);
            default -> type instanceof TimestampType ? ofMicros((long) value) : Instant.ofEpochMilli(unpackMillisUtc((long) value));
        };
    }

    /**
     * The value of a type of precision 3, 6 or 9. Finer digits are dropped.
     */
    public static Object fromInstant(Type type, Instant instant)
    {
        if (type instanceof TimestampType timestamp) {
            if (timestamp.getPrecision() <= 3) {
                return multiplyExact(instant.toEpochMilli(), MICROSECONDS_PER_MILLISECOND);
            }
            long micros = toMicros(instant);
            return timestamp.isShort() ? micros : new LongTimestamp(micros, instant.getNano() % NANOSECONDS_PER_MICROSECOND * PICOSECONDS_PER_NANOSECOND);
        }
        TimestampWithTimeZoneType timestamp = (TimestampWithTimeZoneType) type;
        if (timestamp.isShort()) {
            return packDateTimeWithZone(instant.toEpochMilli(), UTC_KEY);
        }
        int nanos = instant.getNano() % NANOSECONDS_PER_MILLISECOND;
        if (timestamp.getPrecision() <= 6) {
            nanos -= nanos % NANOSECONDS_PER_MICROSECOND;
        }
        return LongTimestampWithTimeZone.fromEpochMillisAndFraction(instant.toEpochMilli(), nanos * PICOSECONDS_PER_NANOSECOND, UTC_KEY);
    }

    public static Instant ofMicros(long micros)
    {
        return Instant.ofEpochSecond(floorDiv(micros, MICROSECONDS_PER_SECOND), (long) floorMod(micros, MICROSECONDS_PER_SECOND) * NANOSECONDS_PER_MICROSECOND);
    }

    public static long toMicros(Instant instant)
    {
        return addExact(multiplyExact(instant.getEpochSecond(), MICROSECONDS_PER_SECOND), instant.getNano() / NANOSECONDS_PER_MICROSECOND);
    }
}
