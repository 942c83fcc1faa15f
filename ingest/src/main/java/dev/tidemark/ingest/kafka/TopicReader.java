package dev.tidemark.ingest.kafka;

import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.decode.Decoder;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.Intake;
import dev.tidemark.ingest.source.Metronome;
import dev.tidemark.ingest.source.SourcePositions;
import io.trino.spi.TrinoException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Reads all partitions of some topics into a table. Each partition's offset moves only once the load has taken the record, so
 * any commit, even one in the middle of a batch, stores just the offsets of its rows. Nothing is fetched while the table is busy.
 * <p>
 * Kafka serves a backlog in long runs of one partition. So that a tag gets no rows of a later period, a partition whose next event lies past the
 * open period waits, until the others have reached that end too or have nothing left.
 */
final class TopicReader
{
    private static final String KIND = "kafka";
    private static final Duration DISCOVERY_INTERVAL = Duration.ofSeconds(2);
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(5);

    private final Context context;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final List<String> topics;
    private final Decoder decoder;
    private final TableLoad load;
    private final Intake intake;
    private final Map<TopicPartition, Lane> lanes = new LinkedHashMap<>();
    // Offsets of topics that this run does not read stay in here
    private final Map<String, Object> committed = new TreeMap<>();
    private boolean fetched;
    private boolean unreachable;

    private static final class Lane
    {
        long next;
        long end = Long.MAX_VALUE;
        long eventTime = Long.MIN_VALUE;
        // The event time of the next record, while that waits for its period
        OptionalLong waitsFor = OptionalLong.empty();
    }

    TopicReader(Context context, KafkaConsumer<byte[], byte[]> consumer, List<String> topics, Decoder decoder, TableLoad load, String name)
    {
        this.context = context;
        this.consumer = consumer;
        this.topics = topics;
        this.decoder = decoder;
        this.load = load;
        this.intake = new Intake(context.deadLetters(), false, this::commitOffsets);
        load.committedPosition().ifPresent(position -> committed.putAll(Json.object(SourcePositions.read(position, KIND, name), "the offsets")));
    }

    void run()
    {
        discoverPartitions();
        if (context.untilEnd()) {
            consumer.endOffsets(lanes.keySet()).forEach((partition, end) -> lane(partition).end = end);
        }
        Metronome commits = new Metronome(context.commitInterval());
        Metronome discovery = new Metronome(DISCOVERY_INTERVAL);
        while (!context.stopped().getAsBoolean() && lanes.values().stream().anyMatch(lane -> lane.next < lane.end)) {
            ConsumerRecords<byte[], byte[]> records = poll(commits.patience());
            for (TopicPartition partition : records.partitions()) {
                Lane lane = lane(partition);
                for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
                    if (record.offset() < lane.end && lane.waitsFor.isEmpty()) {
                        accept(partition, record);
                    }
                }
            }
            // Transaction markers and aborted records take up offsets too
            records.nextOffsets().forEach((partition, next) -> {
                if (lane(partition).waitsFor.isEmpty()) {
                    lane(partition).next = Math.min(next.offset(), lane(partition).end);
                }
            });
            endPeriodIfReached();
            if (context.untilEnd()) {
                consumer.pause(lanes.keySet().stream().filter(partition -> lane(partition).next >= lane(partition).end).toList());
            }
            fetched |= !records.isEmpty();
            commits.whenDue(intake::commit);
            discovery.whenDue(this::checkBroker);
        }
        intake.commit();
    }

    private void accept(TopicPartition partition, ConsumerRecord<byte[], byte[]> record)
    {
        Lane lane = lane(partition);
        long sent = record.timestamp() >= 0 ? record.timestamp() : System.currentTimeMillis();
        Runnable work = () -> {
            long eventTime = load.accept(decoder.decode(record.key(), record.value()), sent, intake::commit, later -> {
                lane.waitsFor = OptionalLong.of(later);
                return false;
            });
            lane.eventTime = Math.max(lane.eventTime, eventTime);
        };
        if (!intake.accept(work, () -> letter(record))) {
            load.skip();
        }
        lane.next = record.offset() + (lane.waitsFor.isPresent() ? 0 : 1);
        if (lane.waitsFor.isPresent()) {
            consumer.pause(List.of(partition));
            consumer.seek(partition, lane.next);
        }
    }

    private void endPeriodIfReached()
    {
        OptionalLong earliest = lanes.values().stream().flatMapToLong(lane -> lane.waitsFor.stream()).min();
        if (earliest.isEmpty() || lanes.keySet().stream().anyMatch(partition -> lane(partition).waitsFor.isEmpty() && hasBacklog(partition, lane(partition)))) {
            return;
        }
        load.periods().end(earliest.orElseThrow(), intake::commit);
        lanes.forEach((partition, lane) -> {
            if (lane.waitsFor.stream().anyMatch(eventTime -> !load.periods().isPastEnd(eventTime))) {
                lane.waitsFor = OptionalLong.empty();
                consumer.resume(List.of(partition));
            }
        });
    }

    private static Intake.Letter letter(ConsumerRecord<byte[], byte[]> record)
    {
        String place = "topic %s, partition %s, offset %s".formatted(record.topic(), record.partition(), record.offset());
        return new Intake.Letter(place, record.key(), record.value());
    }

    private ConsumerRecords<byte[], byte[]> poll(Duration timeout)
    {
        try {
            return consumer.poll(timeout);
        }
        catch (OffsetOutOfRangeException e) {
            intake.commit();
            TopicPartition partition = e.partitions().iterator().next();
            throw outOfRange(partition, lane(partition).next);
        }
    }

    private void commitOffsets()
    {
        lanes.forEach((partition, lane) -> committed.put(key(partition), lane.next));
        load.commit(SourcePositions.write(KIND, committed), watermark());
    }

    /**
     * A partition that has records waiting holds the watermark back to its own event time. One that has none does not.
     */
    private long watermark()
    {
        return lanes.entrySet().stream()
                .filter(entry -> hasBacklog(entry.getKey(), entry.getValue()))
                .mapToLong(entry -> entry.getValue().eventTime)
                .min()
                .orElse(load.latestEventTime());
    }

    private boolean hasBacklog(TopicPartition partition, Lane lane)
    {
        return context.options().eventTime().isPresent() && lane.next < lane.end
                && (lane.waitsFor.isPresent() || consumer.currentLag(partition).orElse(1) > 0 || consumer.position(partition) > lane.next);
    }

    private void checkBroker()
    {
        try {
            if (!context.untilEnd()) {
                discoverPartitions();
            }
            // The client retries a lost broker for ever and in silence, so ask it something
            if (!fetched) {
                consumer.endOffsets(lanes.keySet(), PROBE_TIMEOUT);
            }
            fetched = false;
            unreachable = false;
        }
        catch (TimeoutException e) {
            if (!unreachable) {
                context.monitor().warn("Kafka does not answer, and the load waits for it: " + e.getMessage());
            }
            unreachable = true;
        }
    }

    private void discoverPartitions()
    {
        List<TopicPartition> found = topics.stream()
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(info -> new TopicPartition(info.topic(), info.partition()))
                .filter(partition -> !lanes.containsKey(partition))
                .distinct()
                .toList();
        if (found.isEmpty()) {
            return;
        }
        Map<TopicPartition, Long> first = consumer.beginningOffsets(found);
        Map<TopicPartition, Long> ends = consumer.endOffsets(found);
        for (TopicPartition partition : found) {
            Lane lane = new Lane();
            long earliest = requireNonNull(first.get(partition));
            lane.next = committed.get(key(partition)) instanceof Long offset ? offset : earliest;
            // A partition that a known topic has gained is owed from its very start
            if (!committed.containsKey(key(partition)) && committed.containsKey(key(new TopicPartition(partition.topic(), 0)))) {
                lane.next = 0;
            }
            if (lane.next < earliest || lane.next > requireNonNull(ends.get(partition))) {
                throw outOfRange(partition, lane.next);
            }
            lanes.put(partition, lane);
        }
        consumer.assign(List.copyOf(lanes.keySet()));
        found.forEach(partition -> consumer.seek(partition, lane(partition).next));
        context.monitor().info(
                "Reading " + found.stream().map(partition -> "%s from offset %s".formatted(partition, lane(partition).next)).sorted().collect(joining(", ")));
    }

    private TrinoException outOfRange(TopicPartition partition, long offset)
    {
        List<TopicPartition> one = List.of(partition);
        Long earliest = consumer.beginningOffsets(one).get(partition);
        Long end = consumer.endOffsets(one).get(partition);
        String message = "Topic %s, partition %s: the table is at offset %s, but Kafka holds offsets from %s up to %s. "
                + "Events were dropped before they were loaded, or the topic was recreated. "
                + "To accept that and load all that Kafka still holds, choose another %s";
        return error(PAIMON_INVALID_RECORD, message, partition.topic(), partition.partition(), offset, earliest, end, Setting.NAME);
    }

    private Lane lane(TopicPartition partition)
    {
        return requireNonNull(lanes.get(partition));
    }

    private static String key(TopicPartition partition)
    {
        return partition.topic() + "/" + partition.partition();
    }
}
