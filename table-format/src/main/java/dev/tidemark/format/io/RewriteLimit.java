package dev.tidemark.format.io;

import dev.tidemark.Internal;
import io.trino.filesystem.Location;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/**
 * Keeps this process within Google Cloud Storage's limit of one write a second to an object name. Past it the service answers 429,
 * and its client repeats the request for up to 25 seconds. The other stores have no such limit.
 */
@Internal
public final class RewriteLimit
{
    public static final Duration INTERVAL = Duration.ofSeconds(1);

    // The System.nanoTime() from which each recently written object may be written again
    private static final Map<String, Long> NEXT_WRITES = new ConcurrentHashMap<>();

    private RewriteLimit() {}

    public static boolean appliesTo(String path)
    {
        return WholeFiles.isOnGcs(Storage.location(path));
    }

    /**
     * Whether a write of this file would have to wait now.
     */
    public static boolean isReached(String path)
    {
        Long next = NEXT_WRITES.get(Storage.location(path).toString());
        return next != null && next - System.nanoTime() > 0;
    }

    static void await(Location file)
            throws InterruptedIOException
    {
        if (!WholeFiles.isOnGcs(file)) {
            return;
        }
        long now = System.nanoTime();
        long interval = INTERVAL.toNanos();
        long turn = NEXT_WRITES.merge(file.toString(), now + interval, (next, fresh) -> next - now > 0 ? next + interval : fresh) - interval;
        try {
            NANOSECONDS.sleep(turn - now);
        }
        catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    /**
     * Counts the second from the answer, since the service may have made the write at any moment before it.
     */
    static void written(Location file)
    {
        if (WholeFiles.isOnGcs(file)) {
            long now = System.nanoTime();
            NEXT_WRITES.values().removeIf(next -> next - now < 0);
            NEXT_WRITES.merge(file.toString(), now + INTERVAL.toNanos(), (next, fresh) -> next - fresh > 0 ? next : fresh);
        }
    }
}
