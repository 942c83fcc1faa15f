package dev.tidemark.ingest.watch;

import dev.tidemark.Internal;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;
import io.prometheus.metrics.model.snapshots.Labels;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * The counters of the maintenance of one table, and its health. Any thread may write and read them.
 */
@Internal
public final class MaintenanceMetrics
{
    private final String table;
    private Totals totals = Totals.NONE;
    private Totals logged = Totals.NONE;
    private Optional<Instant> unarchivedSince = Optional.empty();
    private Optional<Instant> lastCommit = Optional.empty();
    private Map<HealthFigure, Number> health = Map.of();
    private Optional<Instant> watermark = Optional.empty();
    private Optional<Boolean> readable = Optional.empty();

    record Totals(long steps, long archiveNanos, long compactions, long compactionNanos, long expired, long failures)
    {
        static final Totals NONE = new Totals(0, 0, 0, 0, 0, 0);

        Totals plus(Totals other, int times)
        {
            return new Totals(
                    steps + (times * other.steps),
                    archiveNanos + (times * other.archiveNanos),
                    compactions + (times * other.compactions),
                    compactionNanos + (times * other.compactionNanos),
                    expired + (times * other.expired),
                    failures + (times * other.failures));
        }
    }

    /**
     * @param table empty for the catalog itself
     */
    MaintenanceMetrics(String table)
    {
        this.table = table;
    }

    public void archived(long steps, long nanos)
    {
        add(new Totals(steps, nanos, 0, 0, 0, 0));
    }

    public void compacted(long buckets, long nanos)
    {
        add(new Totals(0, 0, buckets, nanos, 0, 0));
    }

    public void expired(long snapshots)
    {
        add(new Totals(0, 0, 0, 0, snapshots, 0));
    }

    public void failed()
    {
        add(new Totals(0, 0, 0, 0, 0, 1));
    }

    /**
     * @param time of the oldest commit that is not archived
     */
    public synchronized void unarchivedSince(Optional<Instant> time)
    {
        unarchivedSince = time;
    }

    public synchronized void lastCommit(Optional<Instant> time)
    {
        lastCommit = time;
    }

    public synchronized void measured(TableHealth table, HistoryHealth history)
    {
        health = new EnumMap<>(HealthFigure.class);
        for (HealthFigure figure : HealthFigure.values()) {
            figure.of(table, history).ifPresent(value -> health.put(figure, value));
        }
        watermark = table.watermarkLag().map(Instant.now()::minus);
        readable = Optional.of(true);
    }

    public synchronized void healthUnknown()
    {
        health = Map.of();
        watermark = Optional.empty();
        readable = Optional.of(false);
    }

    /**
     * The two ages go on growing between measurements.
     */
    synchronized Optional<Number> health(HealthFigure figure)
    {
        return switch (figure) {
            case LAST_COMMIT_AGE_SECONDS -> lastCommit.map(MaintenanceMetrics::secondsSince);
            case WATERMARK_LAG_SECONDS -> watermark.map(MaintenanceMetrics::secondsSince);
            default -> Optional.ofNullable(health.get(figure));
        };
    }

    /**
     * Empty until the first measurement has ended.
     */
    synchronized Optional<Boolean> readable()
    {
        return readable;
    }

    synchronized Totals totals()
    {
        return totals;
    }

    synchronized double lagSeconds()
    {
        return unarchivedSince.map(MaintenanceMetrics::secondsSince).orElse(0.0);
    }

    private static double secondsSince(Instant time)
    {
        return Math.max(0, Duration.between(time, Instant.now()).toMillis()) / 1e3;
    }

    Labels labels()
    {
        return Labels.of("table", table);
    }

    /**
     * Describes the time since the last call, unless nothing was done. Failures have their own lines in the log.
     */
    synchronized Optional<String> takeRecent()
    {
        Totals recent = totals.plus(logged, -1);
        logged = totals;
        return describe(recent, 0);
    }

    synchronized Optional<String> summary()
    {
        return describe(totals, totals.failures());
    }

    private synchronized void add(Totals more)
    {
        totals = totals.plus(more, 1);
    }

    private Optional<String> describe(Totals done, long failures)
    {
        List<String> parts = new ArrayList<>();
        if (done.steps() > 0) {
            parts.add(String.format(Locale.ROOT, "%,d commits archived in %.2f s", done.steps(), done.archiveNanos() / 1e9));
        }
        if (done.compactions() > 0) {
            parts.add(String.format(Locale.ROOT, "%,d buckets compacted in %.2f s", done.compactions(), done.compactionNanos() / 1e9));
        }
        if (done.expired() > 0) {
            parts.add(String.format(Locale.ROOT, "%,d snapshots expired", done.expired()));
        }
        if (failures > 0) {
            parts.add("failures: " + failures);
        }
        return parts.isEmpty() ? Optional.empty() : Optional.of((table.isEmpty() ? "The catalog" : table) + ": " + String.join(", ", parts));
    }
}
