package dev.tidemark.ingest.tail;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.RewriteLimit;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.condition.Columns;
import dev.tidemark.ingest.delivery.Destination;
import dev.tidemark.ingest.delivery.Lines;
import dev.tidemark.ingest.source.Metronome;
import dev.tidemark.reader.Settling;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Changes;
import dev.tidemark.reader.changes.Following;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.reader.lineage.Lineage;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * One run of a {@link Tail}. It keeps these invariants:
 * <ul>
 * <li>Every flag is checked against the table before a row is read or a consumer is made.
 * <li>The consumer's start is saved before the first message is sent.
 * <li>The consumer moves past a commit only once the destination has acknowledged all messages of that commit and of those before it.
 * </ul>
 * So a run that ends in any way may leave messages to be sent again, but none unsent.
 */
@Internal
public final class TailRun
{
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration CONSUMER_REFRESH_INTERVAL = Duration.ofSeconds(10);

    private final Tail tail;
    private final Table table;
    private final Selection selection;
    private final Destination destination;
    private final TableSchema startSchema;
    private final Map<TableSchema, ChangeFilter> filters = new HashMap<>();
    private long messages;

    public TailRun(Tail tail, Selection selection, Destination destination)
    {
        this.tail = tail;
        this.table = tail.table();
        this.selection = selection;
        this.destination = destination;
        this.startSchema = TableState.resolve(table, Version.LATEST).schema();
        filterFor(startSchema);
    }

    /**
     * @param settleTime how old an instant has to be before the tail starts after it
     */
    public void run(BooleanSupplier stopRequested, Duration settleTime)
    {
        if (!awaitStart(stopRequested, settleTime)) {
            return;
        }
        Following following = new Following(selection.comparesRows(), selection.comparesRows() || !(destination instanceof Lines));
        ChangeStream stream = new ChangeStream(table, tail.start(), tail.consumer(), following);
        long end = tail.untilEnd() ? latestId() : Long.MAX_VALUE;
        Metronome refresh = new Metronome(CONSUMER_REFRESH_INTERVAL);
        // Every wait asks this, so the consumer stays fresh while a receiver is down too
        BooleanSupplier stopped = () -> {
            refresh.whenDue(stream::renew);
            return stopRequested.getAsBoolean();
        };
        if (destination.open(stopped)) {
            follow(stream, end, stopped);
        }
    }

    private boolean awaitStart(BooleanSupplier stopped, Duration settleTime)
    {
        if (tail.start() instanceof Start.AfterInstant(Instant instant) && tail.consumer().flatMap(table.consumers()::nextSnapshot).isEmpty()) {
            while (new Settling(settleTime).remaining(instant).isPositive()) {
                // A consumer must not be given a position that is not yet certain
                if (stopped.getAsBoolean()) {
                    return false;
                }
                Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
            }
        }
        return true;
    }

    private void follow(ChangeStream stream, long lastWanted, BooleanSupplier stopped)
    {
        long end = lastWanted;
        // A store that takes one write a second to the consumer's file would otherwise hold the tail to one commit a second
        Duration leastInterval = RewriteLimit.appliesTo(table.location()) ? RewriteLimit.INTERVAL : Duration.ZERO;
        Stopwatch sinceAcknowledged = Stopwatch.createStarted();
        boolean unacknowledged = false;
        boolean complete = true;
        while (!stopped.getAsBoolean() && messages < tail.limit() && !stream.hasPassed(end) && !(complete && reachedWatermark(stream))) {
            Optional<Changes> changes = stream.poll();
            if (changes.isEmpty()) {
                // A rollback may have taken the end away
                end = tail.untilEnd() ? Math.min(end, latestId()) : end;
                Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
            }
            else if (deliver(changes.get(), stopped)) {
                unacknowledged = true;
                complete = !changes.get().awaitsCompaction();
            }
            else {
                return;
            }
            if (unacknowledged && sinceAcknowledged.elapsed().compareTo(leastInterval) >= 0) {
                stream.acknowledge();
                sinceAcknowledged.reset().start();
                unacknowledged = false;
            }
        }
        if (unacknowledged) {
            stream.acknowledge();
        }
    }

    /**
     * @return whether the destination has acknowledged every message of the commit
     */
    private boolean deliver(Changes changes, BooleanSupplier stopped)
    {
        CommitMessages commit = new CommitMessages(table, tail.consumer(), sender(), changes);
        Changes.Visitor filter = filterFor(changes.schema()).before((kind, page, position) -> {
            // A consumer moves by whole commits, and would otherwise never get past this one
            if (messages == tail.limit() && tail.consumer().isEmpty()) {
                return false;
            }
            messages++;
            return destination.send(commit.of(kind, page, position), stopped);
        });
        boolean whole = changes.forEach((kind, page, position) -> !stopped.getAsBoolean() && filter.visit(kind, page, position));
        return destination.flush(stopped) && whole;
    }

    // A consumer keeps its ids when its condition is written anew, as after a rename
    private String sender()
    {
        return tail.consumer().map(id -> "consumer " + id)
                .orElseGet(() -> "condition " + selection.becomes().map(Object::toString).orElse("") + selection.changed());
    }

    // Across a replacement of the table a field id means another column, so the names are looked up again
    private ChangeFilter filterFor(TableSchema schema)
    {
        return filters.computeIfAbsent(schema, _ -> {
            boolean sameIds = (tail.where().isEmpty() && !selection.comparesRows()) || new Lineage(table).sharesFiles(startSchema, schema);
            return new ChangeFilter(tail, selection, new Columns(table, sameIds ? startSchema : schema, schema));
        });
    }

    private long latestId()
    {
        return table.snapshots().latest().map(Snapshot::id).orElse(0L);
    }

    private boolean reachedWatermark(ChangeStream stream)
    {
        return tail.untilWatermark().isPresent()
                && stream.reached().filter(snapshot -> snapshot.watermark().orElse(Long.MIN_VALUE) >= tail.untilWatermark().orElseThrow()).isPresent();
    }
}
