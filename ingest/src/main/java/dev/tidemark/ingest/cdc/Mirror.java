package dev.tidemark.ingest.cdc;

import com.google.common.io.Closer;
import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.ingest.decode.DebeziumDecoder;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.Intake;
import dev.tidemark.ingest.source.SourcePositions;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Routes the records of a database to a load for each table.
 * <p>
 * Tables commit one by one, each with the log position of its own last record, and the {@link Checkpoint} follows them. After a restart
 * the log is read from the checkpoint, and each table skips what it already has. Without a checkpoint the copy starts
 * again, so a table that an earlier copy reached is emptied first.
 */
@Internal
public final class Mirror<P extends LogPosition<P>>
        implements Closeable
{
    private static final Pattern SHARD_SUFFIX = Pattern.compile("(?<=.)(_\\d+)+$");

    private final Context context;
    private final Capture<P> source;
    private final Checkpoint checkpoint;
    private final Intake intake;
    private final boolean copyingAgain;
    private final ConnectValues values = new ConnectValues();
    private final Map<String, DebeziumDecoder> decoders = new HashMap<>();
    private final Map<String, Target> targets = new LinkedHashMap<>();
    private Optional<Map<String, ?>> reached;

    /**
     * What to mirror.
     *
     * @param kind names the kind of source in stored positions
     * @param positions reads Debezium's offset or source block, or what {@link LogPosition#toJson} made. No fields mean the start of the log.
     * @param schema the database of the warehouse that takes the tables
     */
    public record Capture<P>(String kind, Function<Map<String, ?>, P> positions, String database, Pattern tables, String schema, boolean mergeShards) {}

    private final class Target
    {
        final TableLoad load;
        final Shards shards = new Shards();
        P seen = position(Map.of());
        P taken = seen;

        Target(TableLoad load)
        {
            this.load = load;
        }
    }

    public Mirror(Context context, Capture<P> source, Checkpoint checkpoint)
    {
        this.context = context;
        this.source = source;
        this.checkpoint = checkpoint;
        this.intake = new Intake(context.deadLetters(), false, this::commitTables);
        this.reached = checkpoint.offset();
        this.copyingAgain = reached.isEmpty();
    }

    public boolean hasReached(P end)
    {
        return reached.filter(offset -> position(offset).compareTo(end) >= 0).isPresent();
    }

    public void accept(SourceRecord record)
    {
        if (record.value() instanceof Struct value && value.schema().field("source") != null) {
            acceptChange(record, value);
        }
        Map<String, ?> offset = record.sourceOffset();
        if (offset.get("snapshot") == null || Boolean.TRUE.equals(offset.get("snapshot_completed"))) {
            if (reached.isEmpty()) {
                checkShards();
                context.monitor().info("The copy is complete. Following " + position(offset));
            }
            reached = Optional.of(offset);
        }
    }

    public void commit()
    {
        intake.commit();
    }

    @Override
    public void close()
            throws IOException
    {
        try (Closer closer = Closer.create()) {
            targets.values().forEach(target -> closer.register(target.load::close));
        }
    }

    private void commitTables()
    {
        checkpoint.checkLease();
        for (Target target : targets.values()) {
            // The first copy is not in the order of time, so no watermark holds until it is complete
            long eventTime = reached.isPresent() ? target.load.latestEventTime() : TableLoad.NO_TIME;
            target.load.commit(SourcePositions.write(source.kind(), target.taken.toJson()), eventTime);
        }
        reached.ifPresent(checkpoint::save);
    }

    private void acceptChange(SourceRecord record, Struct value)
    {
        Map<String, ?> origin = ConnectValues.fields(value.getStruct("source"));
        boolean copied = !Set.of("", "false").contains(Json.text(origin.get("snapshot")));
        Optional<P> position = copied ? Optional.empty() : Optional.of(position(origin));
        long sentMillis = !copied && origin.get("ts_ms") instanceof Long sent ? sent : System.currentTimeMillis();
        Map<String, ?> envelope = values.envelope(value);
        Object key = record.key() instanceof Struct fields ? ConnectValues.fields(fields) : null;
        Supplier<Intake.Letter> letter = () -> {
            String place = "table %s, %s".formatted(origin.get("table"), position.map(Object::toString).orElse("the first copy"));
            return new Intake.Letter(place, null, Json.write(envelope.get("payload")).getBytes(UTF_8));
        };

        List<Event> events = new ArrayList<>();
        intake.accept(() -> events.addAll(decoders.computeIfAbsent(record.topic(), _ -> new DebeziumDecoder()).decodeParsed(key, envelope)), letter);
        for (Event event : events) {
            // The copy opens by dropping every table from Debezium's own model
            if (isChosen(event) && !(copied && event instanceof Event.DropTable)) {
                route(event, position, sentMillis, letter);
            }
        }
    }

    /**
     * @param position empty during the first copy
     */
    private void route(Event event, Optional<P> position, long sentMillis, Supplier<Intake.Letter> letter)
    {
        String name = event.origin().simpleTableName().orElseThrow();
        Target target = target(source.mergeShards() ? SHARD_SUFFIX.matcher(name).replaceFirst("") : name, name);
        if (position.isPresent()) {
            target.seen = target.seen.next(position.get());
            if ((source.mergeShards() && target.shards.endsMove(event)) || target.seen.compareTo(target.taken) <= 0) {
                return;
            }
        }
        LongPredicate pastPeriod = position.isPresent() ? target.load.periods().ending(this::commit) : _ -> true;
        if (!intake.accept(() -> target.load.accept(List.of(event), sentMillis, this::commit, pastPeriod), letter)) {
            target.load.skip();
        }
        else if (position.isEmpty()) {
            target.shards.copied(event);
        }
        target.taken = position.isPresent() ? target.seen : target.taken;
    }

    private P position(Map<String, ?> fields)
    {
        return source.positions().apply(fields);
    }

    // Before the checkpoint exists, so that a restart copies and checks again
    private void checkShards()
    {
        if (source.mergeShards() && context.options().evolution().orElseThrow().primaryKey().isEmpty()) {
            commit();
            targets.forEach((name, target) -> context.catalog().findTable(new TableName(source.schema(), name)).ifPresent(target.shards::checkCopy));
        }
    }

    private Target target(String table, String sourceTable)
    {
        Target known = targets.get(table);
        if (known != null) {
            return known;
        }
        TableName name = new TableName(source.schema(), table);
        LoadOptions options = context.options().forShards(!table.equals(sourceTable));
        Target target = new Target(new TableLoad(context.catalog(), name, options, Optional.of(checkpoint.name()), TableLoad.Pace.STREAM, context.monitor()));
        targets.put(table, target);
        target.load.committedPosition().ifPresent(stored -> {
            P taken = position(Json.object(SourcePositions.read(stored, source.kind(), checkpoint.name()), "the position"));
            if (copyingAgain) {
                target.load.startOver();
            }
            else {
                target.taken = taken;
            }
        });
        return target;
    }

    private boolean isChosen(Event event)
    {
        return event.origin().table().filter(name -> name.startsWith(source.database() + ".")).isPresent()
                && source.tables().matcher(event.origin().simpleTableName().orElseThrow()).matches();
    }
}
