package dev.tidemark.ingest.kafka;

import dev.tidemark.Internal;
import dev.tidemark.ingest.Setting;
import org.apache.kafka.common.errors.TimeoutException;

import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

import static com.google.common.base.Throwables.getCausalChain;
import static java.util.stream.Collectors.joining;

/**
 * The failures of Kafka's clients as text for a message, without the secrets of their properties.
 */
@Internal
public final class KafkaFailures
{
    private KafkaFailures() {}

    // Kafka quotes the piece of a login configuration that it cannot parse, and that may be the password
    public static String describe(Throwable failure, Map<String, String> properties)
    {
        if (properties.containsKey("sasl.jaas.config") && getCausalChain(failure).stream()
                .flatMap(cause -> Stream.of(cause.getStackTrace()))
                .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"))) {
            return "property 'sasl.jaas.config' is not valid";
        }
        String text = getCausalChain(failure).stream().map(Throwable::getMessage).filter(Objects::nonNull).distinct().collect(joining(": "));
        String advice = ". Check the address, and that %s security.protocol suits that port".formatted(Setting.KAFKA_PROPERTY);
        return failure instanceof TimeoutException ? text + advice : text;
    }
}
