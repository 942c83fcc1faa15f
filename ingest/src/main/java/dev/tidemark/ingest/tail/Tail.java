package dev.tidemark.ingest.tail;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Api;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.RewriteLimit;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.source.Metronome;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.ingest.value.Converters;
import dev.tidemark.ingest.value.Names;
import dev.tidemark.ingest.value.StoredValues;
import dev.tidemark.reader.Settling;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.ChangeStream;
import dev.tidemark.reader.changes.Changes;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.reader.lineage.Lineage;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * Prints the changes of a table. A consumer moves past a commit only once all its lines are written, so a restart may repeat lines but loses none.
 *
 * @param where the values, as text, that columns must have
 * @param untilWatermark stop after the first commit whose watermark has reached this, in epoch milliseconds
 */
@Api
public record Tail(
        Table table,
        Start start,
        Optional<String> consumer,
        Map<String, String> where,
        boolean untilEnd,
        OptionalLong untilWatermark,
        long limit,
        Conventions conventions)
{
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration CONSUMER_REFRESH_INTERVAL = Duration.ofSeconds(10);
    private static final int LINES_PER_CHECK = 1_000;

    /**
     * @param text {@code latest}, {@code full}, a snapshot id, a tag or an instant. The prefix {@code tag:} marks a tag that looks like one of the others.
     */
    public static Start parseStart(Table table, String text, Conventions conventions)
    {
        if (text.equalsIgnoreCase("latest") || text.equalsIgnoreCase("full")) {
            return text.equalsIgnoreCase("full") ? Start.FULL : Start.LATEST;
        }
        if (text.startsWith("tag:")) {
            return new Start.AfterTag(text.substring("tag:".length()));
        }
        boolean isTag = table.tags().names().contains(text);
        Long id = Longs.tryParse(text.replaceFirst("^snapshot:", ""));
        if (id != null && isTag && new Timeline(table).commit(id).isPresent()) {
            throw invalid("%1$s %2$s is both a snapshot and a tag. Write snapshot:%2$s or tag:%2$s", Setting.FROM, text);
        }
        if (id != null && !isTag) {
            return new Start.AtSnapshot(id);
        }
        boolean isInstant = !isTag && text.matches("\\d+[-/.]\\d+[-/.]\\d+.*");
        return isInstant ? new Start.AfterInstant(instant(Setting.FROM, text, conventions)) : new Start.AfterTag(text);
    }

    /**
     * @param text epoch milliseconds, or an instant
     */
    public static long parseWatermark(String text, Conventions conventions)
    {
        Long millis = Longs.tryParse(text);
        return millis != null ? millis : instant(Setting.UNTIL_WATERMARK, text, conventions).toEpochMilli();
    }

    public void run(PrintWriter out, BooleanSupplier stopped)
    {
        run(out, stopped, Settling.DEFAULT_TIME);
    }

    /**
     * @param settleTime how old an instant has to be before the tail starts after it
     */
    public void run(PrintWriter out, BooleanSupplier stopped, Duration settleTime)
    {
        if (start instanceof Start.AfterInstant(Instant instant) && consumer.flatMap(table.consumers()::nextSnapshot).isEmpty()) {
            while (new Settling(settleTime).remaining(instant).isPositive()) {
                // A consumer must not be given a position that is not yet certain
                if (stopped.getAsBoolean()) {
                    return;
                }
                Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
            }
        }
        TableState state = TableState.resolve(table, Version.LATEST);
        Printer printer = new Printer(out, state.schema(), stopped);
        ChangeStream stream = new ChangeStream(table, start, consumer);
        long end = untilEnd ? latestId() : Long.MAX_VALUE;
        Metronome refresh = new Metronome(CONSUMER_REFRESH_INTERVAL);
        // A store that takes one write a second to the consumer's file would otherwise hold the tail to one commit a second
        Duration leastInterval = RewriteLimit.appliesTo(table.location()) ? RewriteLimit.INTERVAL : Duration.ZERO;
        Stopwatch sinceAcknowledged = Stopwatch.createStarted();
        boolean unacknowledged = false;
        boolean complete = true;
        while (!stopped.getAsBoolean() && printer.lines < limit && !stream.hasPassed(end) && !(complete && reachedWatermark(stream))) {
            Optional<Changes> changes = stream.poll();
            if (changes.isEmpty()) {
                // A rollback may have taken the end away
                end = untilEnd ? Math.min(end, latestId()) : end;
                refresh.whenDue(stream::acknowledge);
                Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
            }
            else if (printer.print(changes.get())) {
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

    private long latestId()
    {
        return table.snapshots().latest().map(Snapshot::id).orElse(0L);
    }

    private boolean reachedWatermark(ChangeStream stream)
    {
        return untilWatermark.isPresent()
                && stream.reached().filter(snapshot -> snapshot.watermark().orElse(Long.MIN_VALUE) >= untilWatermark.orElseThrow()).isPresent();
    }

    /**
     * The wanted values by field id, so that they outlast a rename.
     */
    private Map<Integer, String> conditions(TableSchema schema)
    {
        Map<Integer, String> conditions = new HashMap<>();
        List<String> columns = schema.fields().stream().map(Field::name).toList();
        where.forEach((name, text) -> {
            Field field = new Names(columns).find(name, schema.fields())
                    .orElseThrow(() -> invalid("%s names '%s', but table %s has the columns %s", Setting.WHERE, name, table, columns));
            try {
                Object value = new Converters(conventions, _ -> {}).forField(field).convert(text, Dialect.CELLS);
                conditions.put(field.id(), StoredValues.canonical(StoredValues.plain(field.type().storedType(), value)));
            }
            catch (BadEventException e) {
                throw e.at(Setting.WHERE + " " + name);
            }
        });
        return conditions;
    }

    private static Instant instant(Setting setting, String text, Conventions conventions)
    {
        try {
            return new Converters(conventions, _ -> {}).instant(text, Dialect.PLAIN);
        }
        catch (BadEventException e) {
            throw e.at(setting.toString());
        }
    }

    private final class Printer
    {
        private final PrintWriter out;
        private final TableSchema startSchema;
        private final Map<Integer, String> startConditions;
        private final Map<TableSchema, Map<Integer, String>> conditionsBySchema = new HashMap<>();
        private final BooleanSupplier stopped;
        private long lines;

        Printer(PrintWriter out, TableSchema startSchema, BooleanSupplier stopped)
        {
            this.out = out;
            this.startSchema = startSchema;
            this.startConditions = conditions(startSchema);
            this.stopped = stopped;
        }

        // Across a replacement of the table a field id means another column, so the names are looked up again
        private Map<Integer, String> conditionsUnder(TableSchema schema)
        {
            return where.isEmpty() || new Lineage(table).sharesFiles(startSchema, schema) ? startConditions : conditions(schema);
        }

        /**
         * @return whether every line of the commit was written
         */
        boolean print(Changes changes)
        {
            List<Field> columns = changes.columns();
            List<Type> types = columns.stream().map(column -> column.type().storedType()).toList();
            List<Integer> ids = columns.stream().map(Field::id).toList();
            Map<Integer, String> conditions = conditionsBySchema.computeIfAbsent(changes.schema(), this::conditionsUnder);
            boolean whole = changes.forEach((kind, page, position) -> {
                for (Map.Entry<Integer, String> condition : conditions.entrySet()) {
                    int column = ids.indexOf(condition.getKey());
                    if (column < 0
                            || !condition.getValue().equals(StoredValues.canonical(StoredValues.read(types.get(column), page.getBlock(column), position)))) {
                        return true;
                    }
                }
                // A consumer moves by whole commits, and would otherwise never get past this one
                if ((lines == limit && consumer.isEmpty()) || stopped.getAsBoolean()) {
                    return false;
                }
                Map<String, @Nullable Object> row = new LinkedHashMap<>();
                for (int column = 0; column < columns.size(); column++) {
                    row.put(columns.get(column).name(), StoredValues.read(types.get(column), page.getBlock(column), position));
                }
                out.write(Json.write(ImmutableMap.of("kind", kind.symbol(), "snapshot", changes.snapshot().id(), "row", row)) + "\n");
                lines++;
                return lines % LINES_PER_CHECK != 0 || !out.checkError();
            });
            // This flushes, and tells whether the reader has gone
            return !out.checkError() && whole;
        }
    }
}
