package dev.tidemark.format.io;

import com.google.common.base.Stopwatch;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The content of one file that is to be created. It may hold the present time, so it is made anew for each write.
 */
final class FreshContent
{
    private static final Duration STALE_AFTER = Duration.ofMillis(250);
    private static final int MAX_WRITES = 3;

    private final Supplier<byte[]> maker;
    private final List<byte[]> made = new ArrayList<>();

    FreshContent(Supplier<byte[]> maker)
    {
        this.maker = maker;
    }

    byte[] next()
    {
        made.add(maker.get());
        return last();
    }

    byte[] last()
    {
        return made.getLast();
    }

    /**
     * The stored bytes, if they are from any of the writes.
     */
    Optional<byte[]> recognize(byte[] stored)
    {
        return made.stream().filter(content -> Arrays.equals(content, stored)).findFirst();
    }

    /**
     * Fills a temporary file, and again if that was so slow that its content is out of date. On a store that is always slow, the last write stands.
     */
    void stage(Write write)
            throws IOException
    {
        Stopwatch age = Stopwatch.createStarted();
        write.apply(next());
        for (int writes = 1; writes < MAX_WRITES && age.elapsed().compareTo(STALE_AFTER) > 0; writes++) {
            age.reset().start();
            byte[] written = last();
            if (Arrays.equals(written, next())) {
                return;
            }
            write.apply(last());
        }
    }

    interface Write
    {
        void apply(byte[] content)
                throws IOException;
    }
}
