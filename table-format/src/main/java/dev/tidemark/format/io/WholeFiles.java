package dev.tidemark.format.io;

import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.spi.TrinoException;

import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.util.UUID.randomUUID;

/**
 * Reads and writes small files so that nobody reads half of one, and so that a race has the same outcome on every store.
 * <p>
 * Object stores and {@link LocalDisk} write a file whole. HDFS has only a rename that refuses to overwrite, so a file that is replaced
 * there has a spare copy for as long as it may be incomplete.
 */
final class WholeFiles
{
    private static final Set<String> HDFS_SCHEMES = Set.of("hdfs", "viewfs");
    private static final int MAX_TRIES = 6;
    // It doubles, so six tries take 1.55 seconds
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);

    private WholeFiles() {}

    static boolean isOnHdfs(Location location)
    {
        return location.scheme().filter(HDFS_SCHEMES::contains).isPresent();
    }

    static boolean isOnGcs(Location location)
    {
        return location.scheme().filter("gs"::equals).isPresent();
    }

    /**
     * Where the content is if the file itself is incomplete, because its writer is at work or was killed.
     */
    static Optional<Location> spare(Location location)
    {
        return isOnHdfs(location) ? Optional.of(location.sibling("." + location.fileName() + ".spare")) : Optional.empty();
    }

    static boolean exists(TrinoFileSystem system, Location location)
            throws IOException
    {
        if (!isOnGcs(location)) {
            return system.newInputFile(location).exists();
        }
        // There exists() asks twice, and denies an object that is replaced in between
        try {
            return system.newInputFile(location).length() >= 0;
        }
        catch (FileNotFoundException _) {
            return false;
        }
    }

    /**
     * Starts again if the file is replaced or deleted during the read.
     */
    static byte[] read(TrinoFileSystem system, Location location)
            throws IOException
    {
        for (int tries = 1; ; tries++) {
            try (InputStream input = system.newInputFile(location).newStream()) {
                return input.readAllBytes();
            }
            catch (IOException | RuntimeException e) {
                if (tries == MAX_TRIES || !StoreFailures.isVersionGone(e)) {
                    throw e;
                }
            }
        }
    }

    static void overwrite(TrinoFileSystem system, Location location, byte[] data)
            throws IOException
    {
        Optional<Location> spare = spare(location);
        if (spare.isPresent()) {
            system.newOutputFile(spare.get()).createOrOverwrite(data);
        }
        RewriteLimit.await(location);
        system.newOutputFile(location).createOrOverwrite(data);
        RewriteLimit.written(location);
        if (spare.isPresent()) {
            system.deleteFile(spare.get());
        }
    }

    static void stream(TrinoFileSystem system, Location location, Storage.Content content)
            throws IOException
    {
        if (!(system instanceof LocalDisk) && !isOnHdfs(location)) {
            // Closing is what makes an object appear, so a stream that has failed is left open
            OutputStream output = system.newOutputFile(location).create();
            content.writeTo(output);
            output.close();
            return;
        }
        Location temporary = location.sibling("." + randomUUID() + ".tmp");
        try (Closeable _ = () -> system.deleteFile(temporary)) {
            if (system instanceof LocalDisk disk) {
                disk.replace(temporary, location, content);
                return;
            }
            try (OutputStream output = system.newOutputFile(temporary).create()) {
                content.writeTo(output);
            }
            system.deleteFile(location);
            system.renameFile(temporary, location);
        }
    }

    static void delete(TrinoFileSystem system, Location location)
            throws IOException
    {
        RewriteLimit.await(location);
        system.deleteFile(location);
        RewriteLimit.written(location);
    }

    /**
     * @return what the file was created with; empty if another writer made it
     * @throws NotCreatedException if the file was surely not created. After any other failure it may have been, or may yet be.
     */
    static Optional<byte[]> createIfAbsent(TrinoFileSystem system, Location location, FreshContent content)
            throws IOException
    {
        boolean allRefused = true;
        for (int tries = 1; ; tries++) {
            try {
                createExclusive(system, location, content);
                RewriteLimit.written(location);
                return Optional.of(content.last());
            }
            catch (FileAlreadyExistsException _) {
                // The client of GCS repeats a request whose reply is lost, and does not say that it may have met its own object
                return isOnGcs(location) || !allRefused ? readIfExists(system, location).flatMap(content::recognize) : Optional.empty();
            }
            catch (NotCreatedException | TrinoException e) {
                throw e;
            }
            catch (IOException | RuntimeException e) {
                // The reply may be lost, or the store may not say that the file exists, as Azure and HDFS do not: its content tells who won
                allRefused &= StoreFailures.isRefusal(e);
                Optional<byte[]> stored = readAfter(e, system, location);
                if (stored.isPresent()) {
                    return stored.flatMap(content::recognize);
                }
                // S3 answers 409 while another put of the same key is under way, which may yet win or fail
                if (tries == MAX_TRIES || !StoreFailures.hasStatus(e, HTTP_CONFLICT)) {
                    if (allRefused) {
                        throw new NotCreatedException(e);
                    }
                    throw e;
                }
            }
            sleepUninterruptibly(FIRST_PAUSE.multipliedBy(1L << (tries - 1)));
        }
    }

    private static Optional<byte[]> readAfter(Exception failure, TrinoFileSystem system, Location location)
            throws IOException
    {
        try {
            return readIfExists(system, location);
        }
        catch (IOException | RuntimeException e) {
            if (StoreFailures.isRefusal(failure) && StoreFailures.hasStatus(e, HTTP_UNAUTHORIZED, HTTP_FORBIDDEN)) {
                // The keys that could not write cannot read either
                return Optional.empty();
            }
            IOException unsettled = new IOException(failure.getMessage(), failure);
            unsettled.addSuppressed(e);
            throw unsettled;
        }
    }

    private static Optional<byte[]> readIfExists(TrinoFileSystem system, Location location)
            throws IOException
    {
        try {
            return Optional.of(read(system, location));
        }
        catch (FileNotFoundException | NoSuchFileException _) {
            return Optional.empty();
        }
    }

    private static void createExclusive(TrinoFileSystem system, Location location, FreshContent content)
            throws IOException
    {
        if (isOnHdfs(location)) {
            createByRename(system, location, content);
            return;
        }
        if (system instanceof LocalDisk disk) {
            disk.createExclusive(location, content);
            return;
        }
        try {
            system.newOutputFile(location).createExclusive(content.next());
        }
        catch (UnsupportedOperationException e) {
            throw error(NOT_SUPPORTED, e, "Cannot commit %s: its store has no atomic way to create a file only if it is absent", location);
        }
    }

    private static void createByRename(TrinoFileSystem system, Location location, FreshContent content)
            throws IOException
    {
        Location temporary = location.sibling("." + randomUUID() + ".tmp");
        try {
            content.stage(data -> system.newOutputFile(temporary).createOrOverwrite(data));
        }
        catch (IOException e) {
            throw new NotCreatedException(e);
        }
        try {
            system.renameFile(temporary, location);
        }
        catch (IOException e) {
            system.deleteFile(temporary);
            throw e;
        }
    }
}
