package dev.tidemark.testing;

import com.google.common.math.IntMath;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.TrinoInputStream;
import io.trino.filesystem.TrinoOutputFile;
import io.trino.filesystem.memory.MemoryFileSystem;
import io.trino.memory.context.AggregatedMemoryContext;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;

/**
 * A store in memory that counts its operations, fails chosen ones before or after their effect, and lets a test act in between.
 */
public final class FaultyFileSystem
        extends MemoryFileSystem
{
    private final List<Boolean> operations = new ArrayList<>();
    private int firstFailure = Integer.MAX_VALUE;
    private int lastFailure = Integer.MAX_VALUE;
    private boolean afterEffect;
    private BiPredicate<String, String> trigger = (_, _) -> false;
    private Runnable action = () -> {};

    /**
     * @param count how many operations in a row fail; all that follow, for a crash
     */
    public synchronized void fail(int operation, int count, boolean afterItsEffect)
    {
        operations.clear();
        firstFailure = operation;
        lastFailure = IntMath.saturatedAdd(operation, count - 1);
        afterEffect = afterItsEffect;
    }

    /**
     * @return for each operation since the last call of either method, whether it changes anything
     */
    public synchronized List<Boolean> heal()
    {
        List<Boolean> done = List.copyOf(operations);
        fail(Integer.MAX_VALUE, 1, false);
        return done;
    }

    /**
     * Runs an action once, just before the next operation of a kind on a path that holds some text.
     */
    public void before(String kind, String pathPart, Runnable interference)
    {
        trigger = (otherKind, path) -> otherKind.equals(kind) && path.contains(pathPart);
        action = interference;
    }

    /**
     * Runs an action once, just before an operation that is counted from now on.
     */
    public void before(int operation, Runnable interference)
    {
        AtomicInteger count = new AtomicInteger();
        trigger = (_, _) -> count.getAndIncrement() == operation;
        action = interference;
    }

    /**
     * Runs an action before every such operation, but for those that come while it runs.
     */
    public void beforeEach(String kind, String pathPart, Runnable interference)
    {
        before(kind, pathPart, () -> {
            interference.run();
            beforeEach(kind, pathPart, interference);
        });
    }

    public FaultyFileSystem copy()
    {
        FaultyFileSystem copy = new FaultyFileSystem();
        try {
            for (FileIterator files = super.listFiles(Location.of("memory:///")); files.hasNext(); ) {
                Location location = files.next().location();
                try (InputStream input = super.newInputFile(location).newStream()) {
                    copy.newOutputFile(location).createOrOverwrite(input.readAllBytes());
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        copy.heal();
        return copy;
    }

    @Override
    public TrinoInputFile newInputFile(Location location)
    {
        return new Input(super.newInputFile(location));
    }

    @Override
    public TrinoInputFile newInputFile(Location location, long length)
    {
        return new Input(super.newInputFile(location, length));
    }

    @Override
    public TrinoOutputFile newOutputFile(Location location)
    {
        return new Output(super.newOutputFile(location));
    }

    @Override
    public void deleteFile(Location location)
            throws IOException
    {
        change("delete", location, () -> super.deleteFile(location));
    }

    // As on an object store, it is not one step
    @Override
    public void deleteDirectory(Location location)
            throws IOException
    {
        List<Location> files = new ArrayList<>();
        for (FileIterator listed = listFiles(location); listed.hasNext(); ) {
            files.add(listed.next().location());
        }
        for (Location file : files) {
            deleteFile(file);
        }
    }

    @Override
    public FileIterator listFiles(Location location)
            throws IOException
    {
        change("list", location, () -> {});
        return super.listFiles(location);
    }

    @Override
    public Set<Location> listDirectories(Location location)
            throws IOException
    {
        change("list", location, () -> {});
        return super.listDirectories(location);
    }

    private void change(String kind, Location location, Effect effect)
            throws IOException
    {
        takeAction(kind, location).ifPresent(Runnable::run);
        boolean fails;
        boolean hasEffect;
        synchronized (this) {
            fails = operations.size() >= firstFailure && operations.size() <= lastFailure;
            hasEffect = !fails || (afterEffect && operations.size() == firstFailure);
            operations.add(Set.of("write", "create", "delete").contains(kind));
        }
        if (hasEffect) {
            effect.apply();
        }
        if (fails) {
            throw new IOException("injected failure");
        }
    }

    private synchronized Optional<Runnable> takeAction(String kind, Location location)
    {
        if (!trigger.test(kind, location.path())) {
            return Optional.empty();
        }
        trigger = (_, _) -> false;
        return Optional.of(action);
    }

    private interface Effect
    {
        void apply()
                throws IOException;
    }

    private final class Input
            implements TrinoInputFile
    {
        private final TrinoInputFile file;

        Input(TrinoInputFile file)
        {
            this.file = file;
        }

        @Override
        public TrinoInput newInput()
                throws IOException
        {
            change("read", location(), () -> {});
            return file.newInput();
        }

        @Override
        public TrinoInputStream newStream()
                throws IOException
        {
            change("read", location(), () -> {});
            return file.newStream();
        }

        @Override
        public long length()
                throws IOException
        {
            return file.length();
        }

        @Override
        public Instant lastModified()
                throws IOException
        {
            return file.lastModified();
        }

        @Override
        public boolean exists()
                throws IOException
        {
            change("find", location(), () -> {});
            return file.exists();
        }

        @Override
        public Location location()
        {
            return file.location();
        }
    }

    private final class Output
            implements TrinoOutputFile
    {
        private final TrinoOutputFile file;

        Output(TrinoOutputFile file)
        {
            this.file = file;
        }

        @Override
        public void createOrOverwrite(byte[] data)
                throws IOException
        {
            change("write", location(), () -> file.createOrOverwrite(data));
        }

        @Override
        public void createExclusive(byte[] data)
                throws IOException
        {
            change("create", location(), () -> file.createExclusive(data));
        }

        @Override
        public OutputStream create(AggregatedMemoryContext memory)
        {
            return new ByteArrayOutputStream()
            {
                private boolean closed;

                @Override
                public void close()
                        throws IOException
                {
                    if (!closed) {
                        closed = true;
                        createOrOverwrite(toByteArray());
                    }
                }
            };
        }

        @Override
        public Location location()
        {
            return file.location();
        }
    }
}
