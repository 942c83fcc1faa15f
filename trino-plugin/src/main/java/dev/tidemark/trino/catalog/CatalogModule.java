package dev.tidemark.trino.catalog;

import com.google.inject.Binder;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import dev.tidemark.trino.config.PaimonConfig;
import io.airlift.configuration.AbstractConfigurationAwareModule;
import io.trino.filesystem.local.LocalFileSystemConfig;
import io.trino.filesystem.manager.FileSystemConfig;

import java.util.Optional;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;
import static java.util.Objects.requireNonNull;

public final class CatalogModule
        extends AbstractConfigurationAwareModule
{
    @Override
    protected void setup(Binder binder)
    {
        String warehouse = buildConfigObject(PaimonConfig.class).getWarehouse();
        if (warehouse != null) {
            missingSwitch(warehouse, buildConfigObject(FileSystemConfig.class))
                    .ifPresent(setting -> binder.addError("No file system is enabled for the warehouse. Set %s", setting));
        }
        newOptionalBinder(binder, LocalFileSystemConfig.class);
        binder.bind(StorageFactory.class).in(SINGLETON);
    }

    @Provides
    @Singleton
    static MetadataCache metadataCache(PaimonConfig config)
    {
        return new MetadataCache(config.getMetadataCacheSize().toBytes());
    }

    @Provides
    @Singleton
    static CatalogFactory catalogFactory(PaimonConfig config, StorageFactory storage)
    {
        String warehouse = requireNonNull(config.getWarehouse(), "warehouse is null");
        return identity -> new FileSystemCatalog(storage.create(identity), warehouse);
    }

    private static Optional<String> missingSwitch(String warehouse, FileSystemConfig enabled)
    {
        if (enabled.isHadoopEnabled()) {
            return Optional.empty();
        }
        return switch (Storage.location(warehouse).scheme().orElse("file")) {
            case "file", "local" -> unless(enabled.isLocalEnabled(), "fs.local.enabled=true and local.location=/");
            case "s3", "s3a", "s3n" -> unless(enabled.isS3Enabled(), "fs.s3.enabled=true");
            case "gs" -> unless(enabled.isGcsEnabled(), "fs.gcs.enabled=true");
            case "abfs", "abfss", "wasb", "wasbs" -> unless(enabled.isAzureEnabled(), "fs.azure.enabled=true");
            default -> Optional.of("fs.hadoop.enabled=true");
        };
    }

    private static Optional<String> unless(boolean enabled, String setting)
    {
        return enabled ? Optional.empty() : Optional.of(setting);
    }
}
