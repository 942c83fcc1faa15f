package dev.tidemark.catalogs.rest;

import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.tidemark.catalogs.store.StoreKeys;
import dev.tidemark.format.TableName;
import io.trino.cache.EvictableCacheBuilder;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * The temporary credentials that the catalog vends for the files of each table. Every node asks for its own, so none
 * travels in a plan or a split.
 */
final class DataTokens
{
    static final String ENABLED = "data-token.enabled";

    private static final int MAX_TABLES = 10_000;

    private final RestClient client;
    private final Optional<String> ossEndpoint;
    private final Cache<Scope, Expiring<Map<String, String>>> tokens = EvictableCacheBuilder.newBuilder().maximumSize(MAX_TABLES).build();
    private final Cache<Scope, Boolean> external = EvictableCacheBuilder.newBuilder().maximumSize(MAX_TABLES).expireAfterWrite(Duration.ofMinutes(1)).build();

    DataTokens(RestClient client, Optional<String> ossEndpoint)
    {
        this.client = requireNonNull(client, "client is null");
        this.ossEndpoint = requireNonNull(ossEndpoint, "ossEndpoint is null");
    }

    boolean areEnabled()
    {
        return Boolean.parseBoolean(client.options().get(ENABLED));
    }

    /**
     * Whether a table is external, in which case the catalog has no credentials for it. Workers ask, since a split holds only the name and location.
     */
    boolean isExternal(TableName table, String location)
    {
        return cached(external, new Scope(table, location), () -> client.get(RestClient.tablePath(table), RestCatalog::isExternal));
    }

    Map<String, String> get(TableName table, String location)
    {
        Scope scope = new Scope(table, location);
        Expiring<Map<String, String>> known = tokens.getIfPresent(scope);
        if (known != null && known.isDue()) {
            tokens.asMap().remove(scope, known);
        }
        return cached(tokens, scope, () -> load(table)).value();
    }

    private static <T> T cached(Cache<Scope, T> cache, Scope scope, Callable<T> loader)
    {
        try {
            return cache.get(scope, loader);
        }
        catch (ExecutionException | UncheckedExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNullElse(e.getCause(), e));
            throw new IllegalStateException(e);
        }
    }

    private Expiring<Map<String, String>> load(TableName table)
    {
        return client.get(RestClient.tablePath(table, "token"), json -> {
            Map<String, String> token = new HashMap<>(Maps.filterKeys(client.options(), StoreKeys.OSS_ENDPOINT::equals));
            token.putAll(json.textMap("token"));
            ossEndpoint.ifPresent(endpoint -> token.put(StoreKeys.OSS_ENDPOINT, endpoint));
            return Expiring.at(token, Instant.ofEpochMilli(json.getLong("expiresAtMillis")));
        });
    }

    // A token is good for one folder, so it must not pass to another table that takes over the name
    private record Scope(TableName table, String location) {}
}
