package dev.tidemark.format.type;

import dev.tidemark.Api;
import dev.tidemark.Internal;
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
     * The native value of a type. Digits beyond its precision, rounded up to 3, 6 or 9, are dropped.
     */
    public static Object fromInstant(Type type, Instant instant)
    {
        int precision = type instanceof TimestampType timestamp ? timestamp.getPrecision() : ((TimestampWithTimeZoneType) type).getPrecision();
        int nanosOfMilli = precision <= 3 ? 0 : instant.getNano() % NANOSECONDS_PER_MILLISECOND;
        int dropped = precision <= 6 ? nanosOfMilli % NANOSECONDS_PER_MICROSECOND : 0;
        return fromMillis(!(type instanceof TimestampType), precision, instant.toEpochMilli(), nanosOfMilli - dropped);
    }

    /**
     * The native value of a type, with all the digits that its native form can hold.
     */
    @Internal
    public static Object fromMillis(boolean withZone, int precision, long millis, int nanosOfMilli)
    {
        if (withZone) {
            return precision <= TimestampWithTimeZoneType.MAX_SHORT_PRECISION
                    ? (Object) packDateTimeWithZone(millis, UTC_KEY)
                    : LongTimestampWithTimeZone.fromEpochMillisAndFraction(millis, nanosOfMilli * PICOSECONDS_PER_NANOSECOND, UTC_KEY);
        }
        long micros = addExact(multiplyExact(millis, MICROSECONDS_PER_MILLISECOND), nanosOfMilli / NANOSECONDS_PER_MICROSECOND);
        int picosOfMicro = nanosOfMilli % NANOSECONDS_PER_MICROSECOND * PICOSECONDS_PER_NANOSECOND;
        return precision <= TimestampType.MAX_SHORT_PRECISION ? (Object) micros : new LongTimestamp(micros, picosOfMicro);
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
