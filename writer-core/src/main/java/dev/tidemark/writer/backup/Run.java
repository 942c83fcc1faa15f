package dev.tidemark.writer.backup;

import com.google.common.base.Stopwatch;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.memory.Heap;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static io.trino.spi.StandardErrorCode.USER_CANCELED;

/**
 * One run of a backup or a check: how long it waits for other processes, when it stops, and how far it has come.
 */
@Internal
public final class Run
{
    private static final Duration USUAL_PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(50);

    private final Clock clock;
    private final Duration patience;
    private final BooleanSupplier stopped;
    private final AtomicLong files = new AtomicLong();
    private final AtomicLong bytes = new AtomicLong();

    public Run(BooleanSupplier stopped)
    {
        this(Clock.systemUTC(), USUAL_PATIENCE, stopped);
    }

    /**
     * @param patience the longest that one step of another process's expiry or backup is expected to take
     */
    public Run(Clock clock, Duration patience, BooleanSupplier stopped)
    {
        this.clock = clock;
        this.patience = patience;
        this.stopped = stopped;
    }

    /**
     * The files that have been sent, or read by a check.
     */
    public long files()
    {
        return files.get();
    }

    /**
     * The bytes that have been sent. A check leaves out the few files whose size is not recorded.
     */
    public long bytes()
    {
        return bytes.get();
    }

    void count(long moreFiles, long moreBytes)
    {
        files.addAndGet(moreFiles);
        bytes.addAndGet(moreBytes);
    }

    Clock clock()
    {
        return clock;
    }

    Duration patience()
    {
        return patience;
    }

    boolean isStopped()
    {
        return stopped.getAsBoolean();
    }

    void checkNotStopped()
    {
        if (isStopped()) {
            throw new TrinoException(USER_CANCELED, "Stopped. The copy is as it was, and the next run goes on with the files that are left");
        }
    }

    /**
     * @return whether the condition has come true
     */
    boolean await(BooleanSupplier condition)
    {
        Stopwatch waited = Stopwatch.createStarted();
        while (!condition.getAsBoolean()) {
            if (waited.elapsed().compareTo(patience) >= 0) {
                return false;
            }
            sleepUninterruptibly(POLL);
        }
        return true;
    }

    /**
     * The same table with an empty cache, so that what is read comes from the store.
     */
    static Table afresh(Table table)
    {
        MetadataCache cache = new MetadataCache(Math.min(Heap.BYTES / 16, MetadataCache.DEFAULT_MAX_BYTES));
        return new Table(table.storage().withCache(cache), table.name(), table.location(), table.branch(), table.authority());
    }
}
