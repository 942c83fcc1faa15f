package dev.tidemark.conformance.write;

import com.google.common.util.concurrent.Uninterruptibles;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

import static com.google.common.base.Verify.verify;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The time of an {@link ArchiveGame}. It is either the real time, or a calendar on which the game takes an hour, a day or a month around
 * a clock change. On a calendar each reading is a millisecond later than the one before.
 */
final class GameClock
        extends Clock
{
    private static final List<ClockChange> CHANGES = List.of(
            // An hour is skipped, and one is repeated
            new ClockChange("Europe/Berlin", "2025-03-30T01:00:00Z"),
            new ClockChange("Europe/Berlin", "2025-10-26T01:00:00Z"),
            // The same, half an hour off UTC
            new ClockChange("America/St_Johns", "2025-03-09T05:30:00Z"),
            new ClockChange("America/St_Johns", "2025-11-02T04:30:00Z"),
            // The clock moves by half an hour
            new ClockChange("Australia/Lord_Howe", "2025-04-05T15:00:00Z"),
            new ClockChange("Australia/Lord_Howe", "2025-10-04T15:30:00Z"),
            // Midnight is skipped, and is repeated
            new ClockChange("America/Sao_Paulo", "2018-11-04T03:00:00Z"),
            new ClockChange("America/Havana", "2025-11-02T05:00:00Z"),
            // A whole day is skipped
            new ClockChange("Pacific/Apia", "2011-12-30T10:00:00Z"));

    private final ZoneId zone;
    private final Optional<Calendar> calendar;
    private final Runnable onReading;

    private record ClockChange(String zone, String instant) {}

    private record Calendar(AtomicLong millis, ChronoUnit pace, long change) {}

    private GameClock(ZoneId zone, Optional<Calendar> calendar, Runnable onReading)
    {
        this.onReading = onReading;
        this.zone = zone;
        this.calendar = calendar;
    }

    /**
     * Its zone is some seconds off UTC, so that a minute begins soon after the game does.
     */
    static GameClock real()
    {
        return new GameClock(ZoneOffset.ofTotalSeconds(Math.floorMod(-Instant.now().getEpochSecond() - 2, 60)), Optional.empty(), () -> {});
    }

    static GameClock calendar(Random random, int moves)
    {
        ClockChange change = CHANGES.get(random.nextInt(CHANGES.size()));
        ZoneId zone = ZoneId.of(change.zone());
        Instant instant = Instant.parse(change.instant());
        verify(zone.getRules().nextTransition(instant.minusSeconds(1)).getInstant().equals(instant), "%s is no clock change", change);
        ChronoUnit pace = List.of(ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS).get(random.nextInt(3));
        long start = instant.minus(random.nextInt(moves / 4, moves / 2 + 1), pace).toEpochMilli();
        return new GameClock(zone, Optional.of(new Calendar(new AtomicLong(start), pace, instant.toEpochMilli())), () -> {});
    }

    /**
     * A millisecond that is later than all that has happened, and earlier than all that follows.
     */
    long tick()
    {
        pause();
        long now = millis();
        pause();
        return now;
    }

    /**
     * Moves a calendar on, often so that the next commit comes within a few milliseconds of a full minute, hour or day.
     */
    void skip(Random random)
    {
        calendar.ifPresent(days -> {
            long length = days.pace().getDuration().toMillis();
            long later = days.millis().get() + random.nextLong(length);
            long offset = Duration.ofSeconds(zone.getRules().getOffset(Instant.ofEpochMilli(later)).getTotalSeconds()).toMillis();
            long full = later + Math.floorMod(-(later + offset), length);
            days.millis().accumulateAndGet(random.nextBoolean() ? later : full - random.nextInt(4, 12), Math::max);
        });
    }

    /**
     * The same clock, with something to do before each reading.
     */
    Clock calling(Runnable action)
    {
        return new GameClock(zone, calendar, action);
    }

    boolean isReal()
    {
        return calendar.isEmpty();
    }

    OptionalLong clockChange()
    {
        return calendar.stream().mapToLong(Calendar::change).findAny();
    }

    @Override
    public Instant instant()
    {
        onReading.run();
        return calendar.map(days -> Instant.ofEpochMilli(days.millis().incrementAndGet())).orElseGet(Instant::now);
    }

    @Override
    public ZoneId getZone()
    {
        return zone;
    }

    @Override
    public Clock withZone(ZoneId other)
    {
        return new GameClock(other, calendar, onReading);
    }

    @Override
    public String toString()
    {
        return calendar.map(days -> "%s around %s in %s".formatted(days.pace(), Instant.ofEpochMilli(days.change()), zone)).orElse("real time");
    }

    private void pause()
    {
        calendar.ifPresentOrElse(days -> days.millis().incrementAndGet(), () -> Uninterruptibles.sleepUninterruptibly(2, MILLISECONDS));
    }
}
