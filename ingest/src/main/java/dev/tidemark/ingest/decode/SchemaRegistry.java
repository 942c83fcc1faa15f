package dev.tidemark.ingest.decode;

import com.google.common.base.CharMatcher;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.event.Limits;
import io.trino.spi.TrinoException;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Base64;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.ingest.Setting.invalid;
import static dev.tidemark.ingest.event.BadEventException.badEvent;
import static io.trino.spi.StandardErrorCode.REMOTE_HOST_GONE;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A client of Confluent's schema registry API. A user and password in the URL go as basic authentication, and into no message.
 * A registry that cannot be reached stops the load, since the event is not at fault.
 */
final class SchemaRegistry
{
    private static final Duration TIMEOUT = Duration.ofSeconds(20);
    private static final int MAX_ATTEMPTS = 4;

    private final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(TIMEOUT).build();
    private final String base;
    private final Optional<String> authorization;

    SchemaRegistry(URI url)
    {
        if (url.getHost() == null || !Set.of("http", "https").contains(String.valueOf(url.getScheme()))) {
            throw invalid("%s must be an http or https URL", Setting.SCHEMA_REGISTRY);
        }
        this.base = "%s://%s%s%s".formatted(
                url.getScheme(), url.getHost(), url.getPort() < 0 ? "" : ":" + url.getPort(), CharMatcher.is('/').trimTrailingFrom(url.getRawPath()));
        this.authorization = Optional.ofNullable(url.getUserInfo()).map(user -> "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8)));
    }

    Schema schema(int id)
    {
        try {
            return parse(new Schema.Parser(), get("/schemas/ids/" + id), new HashSet<>());
        }
        catch (AvroRuntimeException e) {
            throw new BadEventException("schema %s of the registry is not valid Avro: %s".formatted(id, e.getMessage()), e);
        }
    }

    private Schema parse(Schema.Parser parser, Map<String, ?> response, Set<String> seen)
    {
        if (response.get("schemaType") instanceof String type && !type.equals("AVRO")) {
            throw badEvent("the record's schema is %s, not Avro", BadEventException.quote(type));
        }
        for (Object element : Json.list(response.get("references"))) {
            Map<String, ?> reference = Json.object(element, "a schema reference");
            String path = "/subjects/%s/versions/%s".formatted(encode(reference.get("subject")), encode(reference.get("version")));
            if (seen.add(path)) {
                Limits.checkDepth(seen.size());
                parse(parser, get(path), seen);
            }
        }
        return parser.parse(Json.text(response.get("schema")));
    }

    private static String encode(@Nullable Object segment)
    {
        return URLEncoder.encode(String.valueOf(segment), UTF_8).replace("+", "%20");
    }

    private Map<String, ?> get(String path)
    {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + path))
                .timeout(TIMEOUT)
                .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
        authorization.ifPresent(value -> request.header("Authorization", value));
        for (int attempt = 1; ; attempt++) {
            String failure;
            try {
                HttpResponse<byte[]> response = client.send(request.build(), BodyHandlers.limiting(BodyHandlers.ofByteArray(), Limits.MAX_RECORD_BYTES));
                String body = new String(response.body(), UTF_8).strip();
                if (response.statusCode() == 200 && body.startsWith("{")) {
                    return Json.object(Json.parse(response.body()), "the registry's answer");
                }
                // A 404 without the registry's own error code means that the URL is wrong
                if (response.statusCode() == 404 && body.matches("(?s).*\"error_code\"\\s*:\\s*404\\d\\d.*")) {
                    throw new BadEventException("the schema registry has no " + path);
                }
                failure = "HTTP status %s without a schema".formatted(response.statusCode());
            }
            catch (IOException e) {
                failure = e.toString();
            }
            catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new TrinoException(REMOTE_HOST_GONE, "Interrupted while asking the schema registry", e);
            }
            if (attempt == MAX_ATTEMPTS) {
                throw error(REMOTE_HOST_GONE, "Cannot get %s from the schema registry at %s: %s", path, base, failure);
            }
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100L << attempt));
        }
    }
}
