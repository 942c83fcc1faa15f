package dev.tidemark.format.io;

import io.trino.filesystem.FileEntry;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoOutputFile;
import io.trino.filesystem.local.LocalFileSystem;
import io.trino.memory.context.AggregatedMemoryContext;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.UUID.randomUUID;

/**
 * Trino's local file system with what commits need: a file is on disk once it is closed, small files appear whole,
 * create-if-absent has one winner among processes, and a listing survives files that vanish under it.
 */
final class LocalDisk
        extends LocalFileSystem
{
    private final Path root;

    LocalDisk(Path root)
    {
        super(root);
        this.root = root;
    }

    /**
     * The absolute path, with links followed as far as it exists.
     */
    String realPath(String path)
    {
        Path whole = Path.of(root.toString(), path).normalize();
        for (Path start = whole; start != null; start = start.getParent()) {
            try {
                return start.toRealPath().resolve(start.relativize(whole)).toString();
            }
            catch (IOException _) {
                // It does not exist, but its parent may
            }
        }
        return whole.toString();
    }

    @Override
    public TrinoOutputFile newOutputFile(Location location)
    {
        return new DurableFile(location, toFilePath(location));
    }

    void createExclusive(Location location, FreshContent content)
            throws IOException
    {
        new DurableFile(location, toFilePath(location)).publish(content, true);
    }

    void replace(Location temporary, Location location, Storage.Content content)
            throws IOException
    {
        Path path = toFilePath(location);
        createParents(path);
        try (FileChannel channel = FileChannel.open(toFilePath(temporary), CREATE_NEW, WRITE)) {
            content.writeTo(Channels.newOutputStream(channel));
            channel.force(false);
        }
        Files.move(toFilePath(temporary), path, ATOMIC_MOVE);
        syncParent(path);
    }

    @Override
    public FileIterator listFiles(Location location)
            throws IOException
    {
        Path directory = requireNonNull(toFilePath(location.appendPath("child")).getParent());
        List<FileEntry> entries = new ArrayList<>();
        Files.walkFileTree(directory, EnumSet.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>()
        {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
            {
                if (attributes.isRegularFile() && !file.equals(directory)) {
                    Location child = location.appendPath(directory.relativize(file).toString());
                    entries.add(new FileEntry(child, attributes.size(), attributes.lastModifiedTime().toInstant(), Optional.empty()));
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure)
                    throws IOException
            {
                if (failure instanceof NoSuchFileException) {
                    return FileVisitResult.CONTINUE;
                }
                throw failure;
            }
        });
        Iterator<FileEntry> iterator = entries.iterator();
        return new FileIterator()
        {
            @Override
            public boolean hasNext()
            {
                return iterator.hasNext();
            }

            @Override
            public FileEntry next()
            {
                return iterator.next();
            }
        };
    }

    private static void createParents(Path file)
            throws IOException
    {
        Path parent = file.getParent();
        if (parent != null && !Files.isDirectory(parent)) {
            createParents(parent);
            try {
                Files.createDirectories(parent);
            }
            catch (FileAlreadyExistsException e) {
                // To callers that exception means that they lost a race
                throw new IOException("Not a directory: " + parent, e);
            }
            syncParent(parent);
        }
    }

    private static void syncParent(Path file)
            throws IOException
    {
        try (FileChannel directory = FileChannel.open(file.getParent(), READ)) {
            directory.force(true);
        }
    }

    private record DurableFile(Location location, Path path)
            implements TrinoOutputFile
    {
        @Override
        public OutputStream create(AggregatedMemoryContext memoryContext)
                throws IOException
        {
            createParents(path);
            FileChannel channel = FileChannel.open(path, CREATE_NEW, WRITE);
            return new BufferedOutputStream(Channels.newOutputStream(channel))
            {
                @Override
                public void close()
                        throws IOException
                {
                    if (channel.isOpen()) {
                        try (channel) {
                            flush();
                            channel.force(false);
                        }
                        syncParent(path);
                    }
                }
            };
        }

        @Override
        public void createOrOverwrite(byte[] data)
                throws IOException
        {
            publish(new FreshContent(() -> data), false);
        }

        @Override
        public void createExclusive(byte[] data)
                throws IOException
        {
            publish(new FreshContent(() -> data), true);
        }

        // A rename replaces the target; a hard link fails if it exists
        private void publish(FreshContent content, boolean exclusive)
                throws IOException
        {
            Path temporary = path.resolveSibling("." + randomUUID() + ".tmp");
            try {
                createParents(temporary);
                try (FileChannel channel = FileChannel.open(temporary, CREATE_NEW, WRITE)) {
                    content.stage(data -> {
                        Channels.newOutputStream(channel.truncate(0)).write(data);
                        channel.force(false);
                    });
                }
                if (exclusive) {
                    Files.createLink(path, temporary);
                }
                else {
                    Files.move(temporary, path, ATOMIC_MOVE);
                }
            }
            catch (IOException e) {
                // Over NFS a link can be made and yet fail, so the failure is sure only if the file is not there
                throw !exclusive || e instanceof FileAlreadyExistsException || Files.exists(path) ? e : new NotCreatedException(e);
            }
            finally {
                Files.deleteIfExists(temporary);
            }
            syncParent(path);
        }
    }
}
