package dev.tidemark.format.io;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import dev.tidemark.Internal;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.base.Throwables.throwIfUnchecked;
import static java.util.Objects.requireNonNullElse;

/**
 * Reads small files side by side, and stops when the statement is cancelled. {@code Gatherers.mapConcurrent} would not stop:
 * it hides an interrupt until its input has ended.
 */
@Internal
public final class ConcurrentReads
{
    private static final int WIDTH = 8;

    private ConcurrentReads() {}

    /**
     * The results, in the order of their sources. Reading stays a few files ahead of the stream.
     */
    public static <S, T> Stream<T> map(Stream<S> sources, Function<S, T> read)
    {
        Iterator<S> unread = sources.iterator();
        Deque<Future<T>> running = new ArrayDeque<>();
        return Streams.stream(new AbstractIterator<T>()
        {
            @Override
            protected @Nullable T computeNext()
            {
                Cancellation.check();
                while (running.size() < WIDTH && unread.hasNext()) {
                    S source = unread.next();
                    FutureTask<T> task = new FutureTask<>(() -> read.apply(source));
                    Thread.startVirtualThread(task);
                    running.add(task);
                }
                return running.isEmpty() ? endOfData() : takeFirst(running);
            }
        });
    }

    private static <T> T takeFirst(Deque<Future<T>> running)
    {
        try {
            return running.removeFirst().get();
        }
        catch (InterruptedException _) {
            running.forEach(other -> other.cancel(true));
            Thread.currentThread().interrupt();
            throw Cancellation.failure();
        }
        catch (ExecutionException e) {
            running.forEach(other -> other.cancel(true));
            throwIfUnchecked(requireNonNullElse(e.getCause(), e));
            throw new IllegalStateException(e);
        }
    }
}
