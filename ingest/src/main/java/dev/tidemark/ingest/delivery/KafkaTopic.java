package dev.tidemark.ingest.delivery;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Internal;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.kafka.KafkaFailures;
import io.trino.spi.TrinoException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.StringSerializer;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.ingest.Setting.invalid;
import static io.trino.spi.StandardErrorCode.REMOTE_HOST_GONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

/**
 * Sends messages to a topic, under the keys of their rows. A record that the producer has taken is retried by the producer alone, which keeps
 * the order of a partition. If it gives one up, the tail ends.
 */
@Internal
public final class KafkaTopic
        implements Destination
{
    private static final int MAX_PENDING = 10_000;
    private static final Duration WARNING_INTERVAL = Duration.ofSeconds(10);
    // A first connection may be slow, and a broker that creates topics on demand first says that it has none
    private static final Duration SILENT_WAIT = Duration.ofSeconds(5);
    // No loss, and the order of a row's changes, rest on these
    private static final Map<String, String> FIXED = Map.of("acks", "all", "enable.idempotence", "true", "partitioner.ignore.keys", "false");
    private static final Map<String, String> DEFAULTS = Map.of(
            "delivery.timeout.ms", String.valueOf(Integer.MAX_VALUE),
            // No request to stop is seen while the producer blocks
            "max.block.ms", "1000",
            "enable.metrics.push", "false");

    private final String topic;
    private final String receiver;
    private final Map<String, String> properties;
    private final Retries retries;
    private final KafkaProducer<String, String> producer;
    private final Deque<Future<RecordMetadata>> pending = new ArrayDeque<>();

    /**
     * @param properties for Kafka's client. They may hold secrets.
     */
    public KafkaTopic(String servers, String topic, Map<String, String> properties, Retries retries)
    {
        this.topic = topic;
        this.receiver = "topic '%s' of Kafka at %s".formatted(topic, servers);
        this.properties = properties;
        this.retries = retries;
        if (!topic.matches("[\\w.-]{1,249}")) {
            throw invalid("%s must be the name of one topic, but is '%s'. The servers go in %s", Setting.TO_KAFKA, topic, Setting.KAFKA);
        }
        FIXED.forEach((key, value) -> {
            if (!properties.getOrDefault(key, value).strip().replace("-1", "all").equalsIgnoreCase(value)) {
                throw invalid("Kafka property '%s' must be '%s', or events could be lost or come out of order", key, value);
            }
        });
        if (properties.containsKey("transactional.id")) {
            throw invalid("Kafka property 'transactional.id' cannot be set, since events are sent without transactions");
        }
        Map<String, Object> settings = new HashMap<>(DEFAULTS);
        settings.putAll(properties);
        settings.putAll(FIXED);
        settings.put("bootstrap.servers", servers);
        try {
            this.producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        }
        catch (KafkaException e) {
            throw failure(e);
        }
    }

    @Override
    public boolean open(BooleanSupplier stopped)
    {
        return retry(() -> producer.partitionsFor(topic), stopped);
    }

    @Override
    public boolean send(Message message, BooleanSupplier stopped)
    {
        ProducerRecord<String, String> record = new ProducerRecord<>(topic, message.key(), message.body());
        record.headers().add("id", message.id().getBytes(UTF_8));
        return awaitAllBut(MAX_PENDING, stopped) && retry(() -> hand(record), stopped);
    }

    @Override
    public boolean flush(BooleanSupplier stopped)
    {
        return awaitAllBut(0, stopped);
    }

    @Override
    public void close()
    {
        producer.close(Duration.ZERO);
    }

    // A record that the producer does not take, for want of room or of the topic's metadata, has failed by the time that send returns
    private void hand(ProducerRecord<String, String> record)
    {
        Future<RecordMetadata> result = producer.send(record);
        if (result.state() == Future.State.FAILED && result.exceptionNow() instanceof KafkaException refusal) {
            throw refusal;
        }
        pending.add(result);
    }

    private boolean retry(Runnable call, BooleanSupplier stopped)
    {
        Retries.Attempts attempts = retries.begin(receiver);
        while (true) {
            try {
                call.run();
                return true;
            }
            catch (RetriableException e) {
                if (stopped.getAsBoolean()) {
                    return false;
                }
                if (attempts.elapsed().compareTo(SILENT_WAIT) < 0 && !attempts.isOverdue()) {
                    Uninterruptibles.sleepUninterruptibly(Retries.STEP);
                }
                else if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                    throw invalid("Cannot deliver to %s: there is no such topic. Create it", receiver);
                }
                else if (!attempts.pauseAfter(KafkaFailures.describe(e, properties), Duration.ZERO, stopped)) {
                    return false;
                }
            }
            catch (KafkaException e) {
                throw failure(e);
            }
        }
    }

    private boolean awaitAllBut(int count, BooleanSupplier stopped)
    {
        while (pending.size() > count || (!pending.isEmpty() && pending.element().isDone())) {
            if (!await(pending.element(), stopped)) {
                return false;
            }
            pending.remove();
        }
        return true;
    }

    private boolean await(Future<RecordMetadata> result, BooleanSupplier stopped)
    {
        Retries.Attempts attempts = retries.begin(receiver);
        Stopwatch sinceWarning = Stopwatch.createStarted();
        while (true) {
            try {
                Uninterruptibles.getUninterruptibly(result, Retries.STEP);
                return true;
            }
            catch (ExecutionException e) {
                throw failure(requireNonNullElse(e.getCause(), e));
            }
            catch (TimeoutException _) {
                if (stopped.getAsBoolean()) {
                    return false;
                }
                if (attempts.isOverdue() || sinceWarning.elapsed().compareTo(WARNING_INTERVAL) >= 0) {
                    attempts.report("no acknowledgement for %s s".formatted(attempts.elapsed().toSeconds()));
                    sinceWarning.reset().start();
                }
            }
        }
    }

    private TrinoException failure(Throwable cause)
    {
        return error(REMOTE_HOST_GONE, "Cannot deliver to %s: %s", receiver, KafkaFailures.describe(cause, properties));
    }
}
