package dev.tidemark.catalogs.store;

import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.TrinoOutputFile;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static java.util.Objects.requireNonNull;

/**
 * Sends each call to the file system of the moment, so that a long query or writer outlives temporary credentials.
 */
final class RenewingFileSystem
        implements TrinoFileSystem
{
    private final Supplier<TrinoFileSystem> current;

    RenewingFileSystem(Supplier<TrinoFileSystem> current)
    {
        this.current = requireNonNull(current, "current is null");
    }

    @Override
    public TrinoInputFile newInputFile(Location location)
    {
        return current.get().newInputFile(location);
    }

    @Override
    public TrinoInputFile newInputFile(Location location, long length)
    {
        return current.get().newInputFile(location, length);
    }

    @Override
    public TrinoInputFile newInputFile(Location location, long length, Instant lastModified)
    {
        return current.get().newInputFile(location, length, lastModified);
    }

    @Override
    public TrinoOutputFile newOutputFile(Location location)
    {
        return current.get().newOutputFile(location);
    }

    @Override
    public void deleteFile(Location location)
            throws IOException
    {
        current.get().deleteFile(location);
    }

    @Override
    public void deleteDirectory(Location location)
            throws IOException
    {
        current.get().deleteDirectory(location);
    }

    @Override
    public void renameFile(Location source, Location target)
            throws IOException
    {
        current.get().renameFile(source, target);
    }

    @Override
    public FileIterator listFiles(Location location)
            throws IOException
    {
        return current.get().listFiles(location);
    }

    @Override
    public Optional<Boolean> directoryExists(Location location)
            throws IOException
    {
        return current.get().directoryExists(location);
    }

    @Override
    public void createDirectory(Location location)
            throws IOException
    {
        current.get().createDirectory(location);
    }

    @Override
    public void renameDirectory(Location source, Location target)
            throws IOException
    {
        current.get().renameDirectory(source, target);
    }

    @Override
    public Set<Location> listDirectories(Location location)
            throws IOException
    {
        return current.get().listDirectories(location);
    }

    @Override
    public Optional<Location> createTemporaryDirectory(Location targetPath, String temporaryPrefix, String relativePrefix)
            throws IOException
    {
        return current.get().createTemporaryDirectory(targetPath, temporaryPrefix, relativePrefix);
    }
}
