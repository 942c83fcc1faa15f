package dev.tidemark.ingest.maintain;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.writer.upkeep.ArchiveBacklog;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Keeps an eye on one table. Each round has a <em>look</em>, which reads only metadata: it puts the archive's consumer in place, and starts the
 * {@link TableWork} that is due. Looks go on while that work waits or runs, so the consumer stays fresh however long it takes.
 * <p>
 * The consumer lets go only of what was archived at the look before, so a query that is reading snapshots keeps them for a round, even if another
 * process archived them. With an expiry of seconds and ten commits a round:
 * <pre>
 * round            1    2    3    4
 * latest commit    10   20   30   40
 * archived before  -    10   20   30
 * consumer         1    1    10   20
 * </pre>
 */
final class TableWatch
{
    // Commits that are not archived make history slower to read, and are lost to a rollback by Paimon
    private static final Duration MAX_LAG = Duration.ofMinutes(10);

    private final TableName name;
    private final Surroundings around;
    private final Executor lookers;
    private final Executor workers;
    private final Chore looking;
    private final HealthWatch health;
    // Whether the next look has something to do even if the table has not changed
    private final AtomicBoolean unfinished = new AtomicBoolean();
    private volatile CompletableFuture<?> look = CompletableFuture.completedFuture(null);
    private volatile CompletableFuture<?> work = CompletableFuture.completedFuture(null);

    private @Nullable Assignment assignment;
    private boolean workedUnderSchema;
    private Optional<Snapshot> latest = Optional.empty();
    private Instant restUntil = Instant.MIN;
    private long releasable;
    private boolean heldExpiry;

    private record Assignment(Table table, TableDuties duties, Optional<TableWork> work) {}

    TableWatch(TableName name, Surroundings around, Executor lookers, Executor workers, Executor measurers)
    {
        this.name = name;
        this.around = around;
        this.lookers = lookers;
        this.workers = workers;
        this.looking = around.chore("Cannot maintain table " + name, name);
        this.health = new HealthWatch(name, around, measurers);
    }

    /**
     * Starts a look, unless the last is still under way.
     */
    void visit(Supplier<Optional<Table>> table)
    {
        start(() -> table.get().ifPresent(this::look));
    }

    /**
     * Lets all that is archived expire, for a process that has no next round. No work may be under way.
     */
    void release()
    {
        Assignment current = assignment;
        if (current != null && current.duties().records()) {
            start(() -> {
                new HistoryUpkeep(current.table(), around.clock()).hold();
                current.work().filter(_ -> current.duties().maintains()).ifPresent(own -> work = CompletableFuture.runAsync(own::expire, workers));
            });
        }
    }

    void await()
    {
        look.join();
        work.join();
    }

    boolean isIdle()
    {
        return look.isDone() && work.isDone() && health.isIdle();
    }

    /**
     * Whether snapshots were due to expire at the last look, and stayed only for the archive.
     */
    boolean heldExpiry()
    {
        return heldExpiry;
    }

    private void start(Runnable action)
    {
        if (look.isDone()) {
            look = CompletableFuture.runAsync(() -> {
                if (!around.isStopped() && !looking.insist(action)) {
                    unfinished.set(true);
                }
            }, lookers);
        }
    }

    private void look(Table table)
    {
        if (around.monitor().servesMetrics()) {
            health.look(table);
        }
        Assignment current = assign(table);
        if (current.work().isEmpty()) {
            return;
        }
        TableDuties duties = current.duties();
        boolean busy = !work.isDone();
        Instant now = around.clock().instant();
        Optional<Snapshot> newest = duties.isEmpty() ? Optional.empty() : table.snapshots().latest();
        if (!unfinished.getAndSet(false) && workedUnderSchema && newest.equals(latest) && now.isBefore(restUntil)) {
            return;
        }
        latest = newest;
        restUntil = now.plus(duties.rest());

        boolean archive = false;
        try {
            archive = duties.records() && holdAndCheck(table, duties, now);
        }
        finally {
            // An archive that cannot be read must not keep the table from being compacted
            startWork(current, busy, archive);
        }
    }

    /**
     * @return whether archiving is due
     */
    private boolean holdAndCheck(Table table, TableDuties duties, Instant now)
    {
        long needed = new HistoryUpkeep(table, around.clock()).holdFrom(releasable);
        if (needed != releasable) {
            unfinished.set(true);
        }
        releasable = needed;
        ArchiveBacklog backlog = ArchiveBacklog.of(table, duties.schema(), around.clock());
        around.monitor().maintenanceOf(name.toString()).unarchivedSince(backlog.since());
        heldExpiry = backlog.holdsExpiry();
        return backlog.holdsExpiry() || backlog.needsUpkeep() || backlog.since().filter(since -> now.isAfter(since.plus(MAX_LAG))).isPresent();
    }

    private void startWork(Assignment current, boolean busy, boolean archive)
    {
        if (busy) {
            unfinished.set(true);
            return;
        }
        workedUnderSchema = true;
        work = CompletableFuture.runAsync(() -> {
            if (!around.isStopped() && !current.work().orElseThrow().run(archive)) {
                unfinished.set(true);
            }
        }, workers);
    }

    private Assignment assign(Table table)
    {
        TableDuties duties = TableDuties.of(table, around.options());
        Assignment before = assignment;
        if (before != null && before.duties().equals(duties)) {
            return before;
        }
        // A consumer that is left from a recording which another engine has ended
        boolean hasWork = !duties.isEmpty() || table.consumers().nextSnapshot(Archive.CONSUMER).isPresent();
        if (before == null ? !duties.isEmpty() : !before.duties().describe().equals(duties.describe())) {
            around.monitor().info("%s: %s".formatted(name, duties.describe()));
        }
        for (String advice : duties.dangers(around.options().interval())) {
            around.monitor().warn("Other engines can expire snapshots of table %s before they are archived, which leaves gaps. %s".formatted(name, advice));
        }
        if (hasWork && !duties.records()) {
            around.monitor().maintenanceOf(name.toString()).unarchivedSince(Optional.empty());
        }
        workedUnderSchema = false;
        assignment = new Assignment(table, duties, hasWork ? Optional.of(new TableWork(table, duties, around)) : Optional.empty());
        return assignment;
    }
}
