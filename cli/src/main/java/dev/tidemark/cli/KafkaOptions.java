package dev.tidemark.cli;

import com.google.common.collect.Maps;
import picocli.CommandLine.Option;

import java.io.FileReader;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * How a command connects to Kafka.
 */
final class KafkaOptions
{
    @Option(names = "--kafka", paramLabel = "HOST:PORT", description = "Kafka's bootstrap servers.")
    Optional<String> servers = Optional.empty();

    @Option(names = "--kafka-property", paramLabel = "K=V", description = "A property of Kafka's client, as for TLS and SASL.")
    Map<String, String> properties = new LinkedHashMap<>();

    @Option(names = "--kafka-properties", paramLabel = "FILE", description = "A file of such properties, which keeps secrets off the command line.")
    Optional<Path> propertiesFile = Optional.empty();

    Map<String, String> clientProperties()
            throws IOException
    {
        Properties stored = new Properties();
        if (propertiesFile.isPresent()) {
            try (Reader reader = new FileReader(propertiesFile.get().toFile(), UTF_8)) {
                stored.load(reader);
            }
        }
        stored.putAll(properties);
        return Maps.fromProperties(stored);
    }
}
