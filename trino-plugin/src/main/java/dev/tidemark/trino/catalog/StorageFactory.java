package dev.tidemark.trino.catalog;

import com.google.inject.Inject;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.local.LocalFileSystemConfig;
import io.trino.spi.security.ConnectorIdentity;

import java.nio.file.Path;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

public final class StorageFactory
{
    private final TrinoFileSystemFactory fileSystems;
    private final Optional<Path> localRoot;
    private final MetadataCache cache;

    @Inject
    public StorageFactory(TrinoFileSystemFactory fileSystems, Optional<LocalFileSystemConfig> localFileSystem, MetadataCache cache)
    {
        this.fileSystems = requireNonNull(fileSystems, "fileSystems is null");
        this.localRoot = localFileSystem.map(LocalFileSystemConfig::getLocation);
        this.cache = requireNonNull(cache, "cache is null");
    }

    public Storage create(ConnectorIdentity identity)
    {
        return new Storage(fileSystems.create(identity), localRoot, cache);
    }
}
