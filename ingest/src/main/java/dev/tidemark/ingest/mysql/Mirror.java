package dev.tidemark.ingest.mysql;

import com.google.common.io.Closer;
import dev.tidemark.format.TableName;
import dev.tidemark.ingest.decode.DebeziumDecoder;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.SourcePositions;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Routes the records of a database to a load for each table.
 * <p>
 * Tables commit one by one, each with the binlog position of its own last record, and the {@link Checkpoint} follows them. After a restart
 * the binlog is read from the checkpoint, and each table skips what it already has. Without a checkpoint the copy starts
 * again, so a table that an earlier copy reached is emptied first.
 */
final class Mirror
        implements Closeable
{
    private static final String KIND = "mysql";
    private static final Pattern SHARD_SUFFIX = Pattern.compile("(?<=.)(_\\d+)+$");

    private final Context context;
    private final MySqlSource source;
    private final Checkpoint checkpoint;
    private final boolean copyingAgain;
    private final ConnectValues values = new ConnectValues();
    private final Map<String, DebeziumDecoder> decoders = new HashMap<>();
    private final Map<String, Target> targets = new LinkedHashMap<>();
    private Optional<Map<String, ?>> reached;

    private static final class Target
    {
        final TableLoad load;
        final Shards shards = new Shards();
        BinlogPosition seen = BinlogPosition.START;
        BinlogPosition taken = BinlogPosition.START;

        Target(TableLoad load)
        {
            this.load = load;
        }
    }

    Mirror(Context context, MySqlSource source, Checkpoint checkpoint)
    {
        this.context = context;
        this.source = source;
        this.checkpoint = checkpoint;
        this.reached = checkpoint.offset();
        this.copyingAgain = reached.isEmpty();
        context.monitor().info(reached.map(offset -> "Reading %s from %s".formatted(source, BinlogPosition.of(offset))).orElse("Copying " + source));
    }

    boolean hasReached(BinlogPosition end)
    {
        return reached.filter(offset -> BinlogPosition.of(offset).compareTo(end) >= 0).isPresent();
    }

    void accept(SourceRecord record)
    {
        if (record.value() instanceof Struct value && value.schema().field("source") != null) {
            Map<String, ?> origin = ConnectValues.fields(value.getStruct("source"));
            boolean copied = !Set.of("", "false").contains(Json.text(origin.get("snapshot")));
            Map<String, ?> envelope = values.envelope(value);
            Object key = record.key() instanceof Struct fields ? ConnectValues.fields(fields) : null;
            BinlogPosition position = BinlogPosition.of(origin);
            try {
                for (Event event : decoders.computeIfAbsent(record.topic(), _ -> new DebeziumDecoder()).decodeParsed(key, envelope)) {
                    // The copy opens by dropping every table from Debezium's own model
                    if (isChosen(event) && !(copied && event instanceof Event.DropTable)) {
                        accept(event,
                                copied ? Optional.empty() : Optional.of(position),
                                copied || !(origin.get("ts_ms") instanceof Long sent) ? System.currentTimeMillis() : sent);
                    }
                }
            }
            catch (BadEventException e) {
                String place = "table %s, %s".formatted(origin.get("table"), copied ? "the first copy" : position);
                context.deadLetters().reject(place, null, Json.write(envelope.get("payload")).getBytes(UTF_8), e);
            }
        }
        Map<String, ?> offset = record.sourceOffset();
        if (offset.get("snapshot") == null || Boolean.TRUE.equals(offset.get("snapshot_completed"))) {
            if (reached.isEmpty()) {
                checkShards();
                context.monitor().info("The copy is complete. Following " + BinlogPosition.of(offset));
            }
            reached = Optional.of(offset);
        }
    }

    void commit()
    {
        checkpoint.checkLease();
        context.deadLetters().sync();
        targets.values().forEach(target -> target.load.commit(SourcePositions.write(KIND, target.taken.toJson()), target.load.latestEventTime()));
        reached.ifPresent(checkpoint::save);
    }

    @Override
    public void close()
            throws IOException
    {
        try (Closer closer = Closer.create()) {
            targets.values().forEach(target -> closer.register(target.load::close));
        }
    }

    private void accept(Event event, Optional<BinlogPosition> position, long sentMillis)
    {
        String name = event.origin().simpleTableName().orElseThrow();
        Target target = target(source.mergeShards() ? SHARD_SUFFIX.matcher(name).replaceFirst("") : name, name);
        if (position.isPresent()) {
            target.seen = target.seen.next(position.get());
            if ((source.mergeShards() && target.shards.endsMove(event)) || target.seen.compareTo(target.taken) <= 0) {
                return;
            }
        }
        try {
            target.load.accept(List.of(event), sentMillis, this::commit);
            if (position.isEmpty()) {
                target.shards.copied(event);
            }
        }
        catch (BadEventException e) {
            if (!context.deadLetters().keepsRecords()) {
                commit();
                throw e;
            }
            target.load.skip();
            target.taken = position.isPresent() ? target.seen : target.taken;
            throw e;
        }
        target.taken = position.isPresent() ? target.seen : target.taken;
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
        Target target = new Target(new TableLoad(
                context.catalog(),
                new TableName(source.schema(), table),
                context.options().forShards(!table.equals(sourceTable)),
                Optional.of(checkpoint.name()),
                TableLoad.Pace.STREAM,
                context.monitor()));
        targets.put(table, target);
        target.load.committedPosition().ifPresent(position -> {
            BinlogPosition taken = BinlogPosition.of(Json.object(SourcePositions.read(position, KIND, checkpoint.name()), "the position"));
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
