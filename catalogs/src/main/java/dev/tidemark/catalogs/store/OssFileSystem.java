package dev.tidemark.catalogs.store;

import io.trino.filesystem.FileEntry;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.TrinoOutputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import software.amazon.awssdk.auth.credentials.AwsCredentials;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Trino's S3 file system under the scheme {@code oss}.
 */
record OssFileSystem(TrinoFileSystem s3, OssExclusivePuts exclusivePuts, AwsCredentials credentials)
        implements TrinoFileSystem
{
    @Override
    public TrinoInputFile newInputFile(Location location)
    {
        return Forwarding.at(location, s3.newInputFile(toS3(location)));
    }

    @Override
    public TrinoInputFile newInputFile(Location location, long length)
    {
        return Forwarding.at(location, s3.newInputFile(toS3(location), length));
    }

    @Override
    public TrinoInputFile newInputFile(Location location, long length, Instant lastModified)
    {
        return Forwarding.at(location, s3.newInputFile(toS3(location), length, lastModified));
    }

    @Override
    public TrinoOutputFile newOutputFile(Location location)
    {
        TrinoOutputFile file = s3.newOutputFile(toS3(location));
        return new TrinoOutputFile()
        {
            @Override
            public void createOrOverwrite(byte[] data)
                    throws IOException
            {
                file.createOrOverwrite(data);
            }

            @Override
            public void createExclusive(byte[] data)
                    throws IOException
            {
                exclusivePuts.create(location, data, credentials, OssFileSystem.this);
            }

            @Override
            public OutputStream create(AggregatedMemoryContext memoryContext)
                    throws IOException
            {
                return file.create(memoryContext);
            }

            @Override
            public Location location()
            {
                return location;
            }
        };
    }

    @Override
    public void deleteFile(Location location)
            throws IOException
    {
        s3.deleteFile(toS3(location));
    }

    @Override
    public void deleteDirectory(Location location)
            throws IOException
    {
        s3.deleteDirectory(toS3(location));
    }

    @Override
    public void renameFile(Location source, Location target)
            throws IOException
    {
        s3.renameFile(toS3(source), toS3(target));
    }

    @Override
    public FileIterator listFiles(Location location)
            throws IOException
    {
        FileIterator files = s3.listFiles(toS3(location));
        return new FileIterator()
        {
            @Override
            public boolean hasNext()
                    throws IOException
            {
                return files.hasNext();
            }

            @Override
            public FileEntry next()
                    throws IOException
            {
                FileEntry file = files.next();
                return new FileEntry(toOss(file.location()), file.length(), file.lastModified(), file.blocks());
            }
        };
    }

    @Override
    public Optional<Boolean> directoryExists(Location location)
            throws IOException
    {
        return s3.directoryExists(toS3(location));
    }

    @Override
    public void createDirectory(Location location)
            throws IOException
    {
        s3.createDirectory(toS3(location));
    }

    @Override
    public void renameDirectory(Location source, Location target)
            throws IOException
    {
        s3.renameDirectory(toS3(source), toS3(target));
    }

    @Override
    public Set<Location> listDirectories(Location location)
            throws IOException
    {
        return s3.listDirectories(toS3(location)).stream().map(OssFileSystem::toOss).collect(toImmutableSet());
    }

    @Override
    public Optional<Location> createTemporaryDirectory(Location targetPath, String temporaryPrefix, String relativePrefix)
    {
        return Optional.empty();
    }

    @Override
    public String toString()
    {
        return "OSS";
    }

    private static Location toS3(Location location)
    {
        return Location.of("s3" + location.toString().substring("oss".length()));
    }

    private static Location toOss(Location location)
    {
        return Location.of("oss" + location.toString().substring("s3".length()));
    }
}
