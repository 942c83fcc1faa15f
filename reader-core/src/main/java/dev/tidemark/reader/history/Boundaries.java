package dev.tidemark.reader.history;

import dev.tidemark.Internal;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;

/**
 * The instants at which the minutes, hours or days of a zone begin. An hour that a clock change repeats begins twice, and one that it skips
 * does not begin. A day begins at its first moment, which need not be midnight. Times are milliseconds since 1970.
 */
@Internal
public record Boundaries(Unit unit, ZoneId zone)
{
    public enum Unit
    {
        MINUTE(ChronoUnit.MINUTES),
        HOUR(ChronoUnit.HOURS),
        DAY(ChronoUnit.DAYS);

        private final long millis;

        Unit(ChronoUnit length)
        {
            this.millis = length.getDuration().toMillis();
        }

        public long usualMillis()
        {
            return millis;
        }
    }

    public long atOrAfter(long millis)
    {
        return unit == Unit.DAY ? nextDay(millis) : nextOnClock(millis);
    }

    public long atOrBefore(long millis)
    {
        // No clock change has skipped more than a day
        long boundary = atOrAfter(millis - 3 * unit.usualMillis());
        for (long next = atOrAfter(boundary + 1); next <= millis; next = atOrAfter(next + 1)) {
            boundary = next;
        }
        return boundary;
    }

    private long nextDay(long millis)
    {
        for (LocalDate day = LocalDate.ofInstant(Instant.ofEpochMilli(millis), zone); ; day = day.plusDays(1)) {
            long start = day.atStartOfDay(zone).toInstant().toEpochMilli();
            if (start >= millis) {
                return start;
            }
        }
    }

    private long nextOnClock(long millis)
    {
        Instant instant = Instant.ofEpochMilli(millis);
        long offset = Duration.ofSeconds(zone.getRules().getOffset(instant).getTotalSeconds()).toMillis();
        long boundary = millis + Math.floorMod(-(millis + offset), unit.usualMillis());
        ZoneOffsetTransition change = zone.getRules().nextTransition(instant);
        return change == null || change.getInstant().toEpochMilli() > boundary ? boundary : nextOnClock(change.getInstant().toEpochMilli());
    }
}
