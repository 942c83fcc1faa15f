package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.ingest.event.Json;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Reads what a tail has sent.
 */
final class Topics
{
    private Topics() {}

    /**
     * All records that a topic has now, each partition's in order.
     */
    static List<ConsumerRecord<String, String>> read(LocalKafka kafka, String topic)
    {
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka.address(), "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10);
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(consumer.partitionsFor(topic).stream().map(partition -> new TopicPartition(topic, partition.partition())).toList());
            Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
            List<ConsumerRecord<String, String>> records = new ArrayList<>();
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
            }
            return records;
        }
    }

    static Map<String, ?> parse(String body)
    {
        return Json.object(Json.parse(body.getBytes(UTF_8)), "a body");
    }
}
