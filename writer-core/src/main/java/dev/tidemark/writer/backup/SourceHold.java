package dev.tidemark.writer.backup;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.upkeep.BackupHolds;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Keeps every engine from expiring a table's versions while it is copied, by a {@linkplain BackupHolds consumer} in each branch and in the archive.
 * It only helps a backup to finish: a {@link Cut} does not rely on it. So a source that cannot be written goes without.
 */
final class SourceHold
        implements AutoCloseable
{
    private static final Logger log = Logger.get(SourceHold.class);
    private static final Duration RENEWAL = BackupHolds.LIFE.dividedBy(10);

    private final Table table;
    private final String name = BackupHolds.newName();
    private final ScheduledExecutorService renewer = Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().name("backup-hold").factory());
    private final Map<Part, Long> positions = new LinkedHashMap<>();
    private Optional<TrinoException> refusal = Optional.empty();

    @SuppressWarnings("FutureReturnValueIgnored")
    SourceHold(Table table)
    {
        this.table = table;
        renewer.scheduleWithFixedDelay(this::renew, RENEWAL.toMillis(), RENEWAL.toMillis(), MILLISECONDS);
    }

    /**
     * Deletes what killed backups have left, since Paimon's expiry does not.
     */
    static void releaseLapsed(Table table, Clock clock)
    {
        try {
            Part.all(table).forEach(part -> BackupHolds.withoutLapsed(part.in(table), clock));
        }
        catch (TrinoException e) {
            log.debug(e, "Cannot look for the consumers of killed backups of table %s", table);
        }
    }

    synchronized void take()
    {
        try {
            for (Part part : Part.all(table)) {
                Table branch = part.in(table);
                Optional<Snapshot> first = branch.changelogs().earliest().or(branch.snapshots()::earliest);
                if (first.isPresent() && positions.putIfAbsent(part, first.get().id()) == null) {
                    branch.consumers().set(name, first.get().id());
                }
            }
        }
        catch (TrinoException e) {
            refusal = Optional.of(e);
        }
    }

    /**
     * Why the hold could not be taken.
     */
    synchronized Optional<TrinoException> refusal()
    {
        return refusal;
    }

    @Override
    public synchronized void close()
    {
        renewer.shutdownNow();
        for (Part part : positions.keySet()) {
            try {
                part.in(table).consumers().delete(name);
            }
            catch (TrinoException e) {
                if (refusal.isEmpty()) {
                    log.warn("Consumer '%s' stays in table %s until it lapses: %s", name, part.in(table), e.getMessage());
                }
            }
        }
        positions.clear();
    }

    // One that is gone was released by hand, or with its branch
    private synchronized void renew()
    {
        positions.forEach((part, position) -> {
            try {
                Consumers consumers = part.in(table).consumers();
                consumers.nextSnapshot(name).ifPresent(_ -> consumers.set(name, position));
            }
            catch (TrinoException e) {
                log.debug(e, "Cannot renew consumer '%s' of table %s", name, table);
            }
        });
    }
}
