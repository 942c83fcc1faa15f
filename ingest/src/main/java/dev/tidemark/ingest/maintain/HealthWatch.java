package dev.tidemark.ingest.maintain;

import com.google.common.collect.Comparators;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.watch.MaintenanceMetrics;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.HistoryHealth;
import dev.tidemark.reader.history.TableHealth;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Keeps the health of one table in the metrics. The time of the last commit is read in every round. The other figures need the table's keys,
 * so they are measured at most once a minute, and so seldom that measuring takes a twentieth of the time.
 */
final class HealthWatch
{
    private static final Duration CHANGED_INTERVAL = Duration.ofMinutes(1);
    private static final Duration IDLE_INTERVAL = Duration.ofMinutes(10);
    private static final int REST_PER_WORK = 20;

    private final TableName name;
    private final Surroundings around;
    private final Executor measurers;
    private final Chore measuring;
    private volatile CompletableFuture<?> measurement = CompletableFuture.completedFuture(null);
    private Optional<Snapshot> measured = Optional.empty();
    private Instant nextIfChanged = Instant.MIN;
    private Instant nextIfIdle = Instant.MIN;

    HealthWatch(TableName name, Surroundings around, Executor measurers)
    {
        this.name = name;
        this.around = around;
        this.measurers = measurers;
        // Not counted as a failure of the upkeep, which may have no duty towards this table
        this.measuring = new Chore("Cannot measure the health of table " + name, around.monitor(), () -> metrics().healthUnknown(), around.clock());
    }

    void look(Table table)
    {
        Optional<Snapshot> latest = table.snapshots().latest();
        metrics().lastCommit(latest.map(Snapshot::time));
        if (isIdle() && !around.clock().instant().isBefore(latest.equals(measured) ? nextIfIdle : nextIfChanged)) {
            measurement = CompletableFuture.runAsync(() -> measuring.attempt(() -> measure(table)), measurers);
        }
    }

    boolean isIdle()
    {
        return measurement.isDone();
    }

    private void measure(Table table)
    {
        Instant start = around.clock().instant();
        TableState state = TableState.resolve(table, Version.LATEST);
        try {
            metrics().measured(TableHealth.of(state, start), HistoryHealth.of(table, start));
        }
        catch (TrinoException e) {
            boolean expired = state.snapshot().filter(snapshot -> table.snapshots().find(snapshot.id()).isEmpty()).isPresent();
            if (around.isStopped() || expired) {
                return;
            }
            throw e;
        }
        finally {
            Instant end = around.clock().instant();
            Duration rest = Duration.between(start, end).multipliedBy(REST_PER_WORK);
            nextIfChanged = end.plus(Comparators.max(rest, CHANGED_INTERVAL));
            nextIfIdle = end.plus(Comparators.max(rest, IDLE_INTERVAL));
        }
        measured = state.snapshot();
    }

    private MaintenanceMetrics metrics()
    {
        return around.monitor().maintenanceOf(name.toString());
    }
}
