package dev.tidemark.format.file.orc;

import java.time.Instant;
import java.util.TimeZone;

import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MILLISECOND;

/**
 * How Paimon's timestamps lie in ORC files.
 * <p>
 * A file holds seconds since 2015 and nanoseconds. For a wall clock, the seconds count from 2015 in the writer's zone.
 * Before 1970 the Apache writer adds a second when the fraction has whole milliseconds, and Trino's reader takes one off
 * when there is any fraction. So Trino decodes as if all were UTC, and the stored second is recovered here.
 * With {@code orc.timestamp-ltz.legacy.type}, an instant is stored as its UTC wall clock, taken as a time in the writer's zone.
 */
final class OrcTimestamps
{
    /**
     * File metadata: the zone through which legacy instants were written. Trino's writer names UTC in every stripe.
     */
    static final String LEGACY_ZONE_KEY = "tidemark.legacy-instant-zone";

    private static final long ORC_EPOCH_MILLIS = Instant.parse("2015-01-01T00:00:00Z").toEpochMilli();

    private OrcTimestamps() {}

    static Instant wallClock(Instant decoded, TimeZone writerZone)
    {
        return toWallClock(stored(decoded, writerZone.getOffset(ORC_EPOCH_MILLIS)), writerZone);
    }

    static Instant instant(Instant decoded)
    {
        return stored(decoded, 0);
    }

    static Instant toWallClock(Instant instant, TimeZone zone)
    {
        return instant.plusMillis(zone.getOffset(instant.toEpochMilli()));
    }

    private static Instant stored(Instant decoded, int epochOffsetMillis)
    {
        Instant raw = decoded.getEpochSecond() < 0 && decoded.getNano() != 0 ? decoded.plusSeconds(1) : decoded;
        Instant stored = raw.minusMillis(epochOffsetMillis);
        return stored.getEpochSecond() < 0 && stored.getNano() >= NANOSECONDS_PER_MILLISECOND ? stored.minusSeconds(1) : stored;
    }
}
