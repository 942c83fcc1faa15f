package dev.tidemark.catalogs.rest;

import dev.tidemark.format.io.JsonObject;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_CATALOG_ERROR;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * The access key for Data Lake Formation: a fixed one, or a temporary one that is loaded again before it expires.
 */
final class DlfKeys
{
    private static final Duration ECS_TIMEOUT = Duration.ofSeconds(10);

    private final DlfConfig config;
    private final HttpClient http;
    private @Nullable Expiring<Key> current;

    DlfKeys(DlfConfig config, HttpClient http)
    {
        this.config = requireNonNull(config, "config is null");
        this.http = requireNonNull(http, "http is null");
    }

    synchronized Key get()
    {
        if (current == null || current.isDue()) {
            current = load();
        }
        return current.value();
    }

    private Expiring<Key> load()
    {
        boolean ecs = config.getTokenLoader().equals(Optional.of(DlfConfig.TokenLoader.ECS));
        if (!ecs && config.getTokenPath().isEmpty()) {
            Key fixed = new Key(config.getAccessKeyId().orElseThrow(), config.getAccessKeySecret().orElseThrow(), config.getSecurityToken());
            return new Expiring<>(fixed, Instant.MAX);
        }
        String source = ecs ? "dlf.token-ecs-metadata-url" : "dlf.token-path";
        try {
            JsonObject json = JsonObject.parse(ecs ? fromEcs() : Files.readAllBytes(Path.of(config.getTokenPath().orElseThrow())));
            Key key = new Key(json.text("AccessKeyId"), json.text("AccessKeySecret"), json.findText("SecurityToken"));
            return json.findText("Expiration").map(expiry -> Expiring.at(key, Instant.parse(expiry))).orElseGet(() -> new Expiring<>(key, Instant.MAX));
        }
        catch (IOException e) {
            throw error(PAIMON_CATALOG_ERROR, e, "Cannot load the access key from %s: %s", source, e);
        }
        catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw error(PAIMON_CATALOG_ERROR, e, "Interrupted while loading the access key");
        }
        catch (IllegalArgumentException | DateTimeException _) {
            // The parser's message would quote the secret
            String reason = "it is not JSON with AccessKeyId, AccessKeySecret and a valid Expiration";
            throw error(PAIMON_CATALOG_ERROR, "Cannot load the access key from %s: %s", source, reason);
        }
    }

    private byte[] fromEcs()
            throws IOException, InterruptedException
    {
        URI roles = config.getEcsMetadataUrl();
        String role = config.getEcsRoleName().isPresent() ? config.getEcsRoleName().orElseThrow() : new String(fetch(roles), UTF_8).strip();
        return fetch(URI.create(roles + RestRequest.encode(role)));
    }

    private byte[] fetch(URI uri)
            throws IOException, InterruptedException
    {
        HttpResponse<byte[]> response = http.send(HttpRequest.newBuilder(uri).timeout(ECS_TIMEOUT).build(), HttpResponse.BodyHandlers.ofByteArray());
        if (response.statusCode() != HTTP_OK) {
            throw new IOException("HTTP status " + response.statusCode());
        }
        return response.body();
    }

    record Key(String id, String secret, Optional<String> securityToken)
    {
        @Override
        public String toString()
        {
            return "access key";
        }
    }
}
