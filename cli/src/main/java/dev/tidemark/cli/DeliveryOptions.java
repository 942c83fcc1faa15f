package dev.tidemark.cli;

import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.delivery.Destination;
import dev.tidemark.ingest.delivery.KafkaTopic;
import dev.tidemark.ingest.delivery.Lines;
import dev.tidemark.ingest.delivery.Retries;
import dev.tidemark.ingest.delivery.Webhook;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;

import static dev.tidemark.cli.IngestOptions.duration;
import static dev.tidemark.cli.IngestOptions.require;
import static dev.tidemark.ingest.Setting.invalid;

/**
 * Where {@code tail} sends its lines.
 */
@SuppressWarnings("NullAway.Init")
final class DeliveryOptions
{
    private static final Duration WEBHOOK_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration RETRY_TIME_UNTIL_END = Duration.ofMinutes(1);
    // A logger that nothing refers to loses its level
    private static final Logger KAFKA_LOGGER = Logger.getLogger("org.apache.kafka");

    @Option(names = "--to-webhook", paramLabel = "URL", description = "POST each line there as JSON, in place of printing it. "
            + "$${ENV:NAME} stands for a variable of the environment.")
    Optional<String> webhook = Optional.empty();

    @Option(names = "--webhook-header", paramLabel = "'NAME: VALUE'", description = "A header of each request. $${ENV:NAME} works here too.")
    List<String> headers = new ArrayList<>();

    @Option(names = "--webhook-timeout", paramLabel = "TIME", description = "How long one request may take. Default: 10s.")
    Optional<String> timeout = Optional.empty();

    @Option(names = "--to-kafka", paramLabel = "TOPIC", description = "Send each line to this topic, in place of printing it.")
    Optional<String> topic = Optional.empty();

    @Mixin
    KafkaOptions kafka;

    @Option(names = "--retry-for", paramLabel = "TIME", description = "Give up on a receiver that fails for this long. Default: never; with --until-end, 1min.")
    Optional<String> retryFor = Optional.empty();

    boolean isRemote()
    {
        return webhook.isPresent() || topic.isPresent();
    }

    Destination open(PrintWriter out, boolean untilEnd, Consumer<String> warnings)
            throws IOException
    {
        require(webhook.isEmpty() || topic.isEmpty(), "Give either --to-webhook or --to-kafka. For both, run two tails with a consumer each");
        require(topic.isPresent() == kafka.servers.isPresent(), "--to-kafka TOPIC and --kafka HOST:PORT go together");
        require(topic.isPresent() || (kafka.properties.isEmpty() && kafka.propertiesFile.isEmpty()), "Kafka's properties need --to-kafka");
        require(webhook.isPresent() || (headers.isEmpty() && timeout.isEmpty()), "--webhook-header and --webhook-timeout need --to-webhook");
        require(isRemote() || retryFor.isEmpty(), "--retry-for needs --to-webhook or --to-kafka");
        Optional<Duration> limit = retryFor.map(text -> duration("--retry-for", text)).or(() -> Optional.of(RETRY_TIME_UNTIL_END).filter(_ -> untilEnd));
        Retries retries = new Retries(limit, warnings);
        if (topic.isPresent()) {
            KAFKA_LOGGER.setLevel(Level.OFF);
            return new KafkaTopic(kafka.servers.orElseThrow(), topic.get(), kafka.clientProperties(), retries);
        }
        if (webhook.isPresent()) {
            Duration wait = timeout.map(text -> duration("--webhook-timeout", text)).orElse(WEBHOOK_TIMEOUT);
            require(wait.isPositive(), "--webhook-timeout must be more than 0");
            List<String> expanded = headers.stream().map(header -> expand(Setting.WEBHOOK_HEADER, header)).toList();
            return new Webhook(expand(Setting.TO_WEBHOOK, webhook.get()), expanded, wait, retries);
        }
        return new Lines(out);
    }

    private static String expand(Setting setting, String text)
    {
        return Variables.expand(text, cause -> invalid("%s: %s", setting, cause));
    }
}
