package dev.tidemark.catalogs.rest;

import com.google.common.collect.Maps;
import com.google.inject.Binder;
import dev.tidemark.Internal;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.airlift.configuration.ConfigPropertyMetadata;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static io.airlift.configuration.ConfigBinder.configBinder;
import static java.util.Objects.requireNonNull;

@Internal
public final class RestCatalogModule
        extends AbstractConfigurationAwareModule
{
    private final Optional<String> warehouse;

    public RestCatalogModule(Optional<String> warehouse)
    {
        this.warehouse = requireNonNull(warehouse, "warehouse is null");
    }

    @Override
    protected void setup(Binder binder)
    {
        RestCatalogConfig config = buildConfigObject(RestCatalogConfig.class);
        newOptionalBinder(binder, DlfConfig.class);
        if (config.getTokenProvider().equals(Optional.of(RestCatalogConfig.TokenProvider.DLF))) {
            configBinder(binder).bindConfig(DlfConfig.class);
        }

        Map<String, String> options = new HashMap<>(Maps.filterKeys(getProperties(), key -> key.startsWith(RestClient.HEADER_PREFIX)));
        options.keySet().forEach(key -> consumeProperty(new ConfigPropertyMetadata(key, true)));
        warehouse.ifPresent(name -> options.put("warehouse", name));
        config.getPrefix().ifPresent(prefix -> options.put("prefix", prefix));
        config.getDataTokenEnabled().ifPresent(enabled -> options.put(DataTokens.ENABLED, enabled.toString()));
        binder.bind(ClientOptions.class).toInstance(new ClientOptions(options));

        binder.bind(RestCatalogFactory.class).in(SINGLETON);
    }

    /**
     * The options that the catalog file sets. They replace the server's defaults, and the server's overrides replace them.
     */
    record ClientOptions(Map<String, String> values)
    {
        @Override
        public String toString()
        {
            return values.keySet().toString();
        }
    }
}
