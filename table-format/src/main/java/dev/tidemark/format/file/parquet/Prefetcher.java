package dev.tidemark.format.file.parquet;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.MemoryBudget;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.LocalMemoryContext;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

import static java.lang.Math.clamp;
import static java.lang.Math.max;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;
import static java.util.Objects.requireNonNull;

/**
 * Fetches the expected bytes of a row group ahead of their readers, since a remote store makes each request wait.
 * <p>
 * Each column is cut into pieces in proportion to its size, so that all columns advance together, and has the piece that is
 * being read and the next one under way. Small neighbouring columns share a request. A guess that proves wrong costs only time:
 * bytes that are not expected are left to the caller. So are those for which the file's limit or the node's budget has no room.
 * All methods are for the reading thread.
 */
final class Prefetcher
{
    /**
     * Bytes between two wanted ranges that are cheaper to fetch than to avoid.
     */
    static final int MAX_GAP_BYTES = 128 * 1024;

    private static final int ROUND_BYTES = 8 * 1024 * 1024;
    private static final int USUAL_PIECE_BYTES = 256 * 1024;
    private static final int MIN_PIECE_BYTES = 8 * 1024;
    private static final int MAX_SHARED_BYTES = 2 * 1024 * 1024;
    private static final int PIECES_UNDER_WAY = 2;
    private static final long MAX_FILE_BYTES = clamp(Heap.BYTES / 32, 3 * ROUND_BYTES, 128 << 20);
    // Requests that are at the store at once, from all files. The others wait their turn without a buffer.
    private static final Semaphore REQUESTS = new Semaphore(max(128, 16 * Runtime.getRuntime().availableProcessors()), true);

    private final TrinoInputFile file;
    private final LocalMemoryContext memory;
    private final NavigableMap<Long, Piece> pieces = new TreeMap<>();
    private long bytesFetched;

    private record Piece(ByteRange range, Request request, Deque<Piece> column) {}

    private static final class Request
    {
        final long start;
        final boolean opensColumn;
        long end;
        int pieces;
        @Nullable
        Future<byte[]> bytes;

        Request(long start, boolean opensColumn)
        {
            this.start = start;
            this.opensColumn = opensColumn;
        }

        boolean reaches(ByteRange range, long maxGap)
        {
            return range.start() >= end && range.start() - end <= maxGap && range.end() - start <= MAX_SHARED_BYTES;
        }
    }

    Prefetcher(TrinoInputFile file, LocalMemoryContext memory)
    {
        this.file = file;
        this.memory = memory;
    }

    /**
     * Replaces what was expected before.
     *
     * @param columns in file order, each with its ranges in file order
     */
    void expect(List<List<ByteRange>> columns)
    {
        clear();
        double total = columns.stream().mapToLong(Prefetcher::length).sum();
        List<Deque<Piece>> queues = new ArrayList<>();
        // Two pieces of every column, and the gaps between shared ones, must fit into the file's limit
        long leastPieceBytes = clamp(MAX_FILE_BYTES / 4 / max(1, columns.size()), MIN_PIECE_BYTES, USUAL_PIECE_BYTES);
        Request request = null;
        for (List<ByteRange> ranges : columns) {
            long pieceBytes = max(leastPieceBytes, (long) Math.ceil(ROUND_BYTES * (length(ranges) / total)));
            Deque<Piece> column = new ArrayDeque<>();
            for (ByteRange range : ranges) {
                for (long start = range.start(); start < range.end(); start += pieceBytes) {
                    ByteRange piece = new ByteRange(start, min(range.end(), start + pieceBytes));
                    if (request == null || !request.opensColumn || !column.isEmpty() || !request.reaches(piece, leastPieceBytes / 2)) {
                        request = new Request(start, column.isEmpty());
                    }
                    request.end = piece.end();
                    request.pieces++;
                    column.add(new Piece(piece, request, column));
                    pieces.put(start, column.getLast());
                }
            }
            queues.add(column);
        }
        queues.forEach(this::fetchAhead);
    }

    /**
     * Waits for expected bytes and copies them. What lies before them in their column is let go.
     *
     * @return how many were copied; 0 if the position is not expected
     */
    int read(long position, byte[] buffer, int offset, int maxLength)
            throws IOException
    {
        Map.Entry<Long, Piece> entry = pieces.floorEntry(position);
        if (entry == null || position >= entry.getValue().range().end()) {
            return 0;
        }
        Piece piece = entry.getValue();
        Deque<Piece> column = piece.column();
        while (column.getFirst().range().start() < piece.range().start()) {
            release(column.removeFirst());
        }
        fetchAhead(column);
        if (piece.request().bytes == null) {
            return 0;
        }
        int length = toIntExact(min(maxLength, piece.range().end() - position));
        System.arraycopy(await(piece.request()), toIntExact(position - piece.request().start), buffer, offset, length);
        if (position + length == piece.range().end()) {
            release(column.removeFirst());
            fetchAhead(column);
        }
        return length;
    }

    long bytesFetched()
    {
        return bytesFetched;
    }

    /**
     * Requests that are under way end on their own. An interrupt could close a channel that the file cache shares.
     */
    void clear()
    {
        List.copyOf(pieces.values()).forEach(this::release);
    }

    private void fetchAhead(Deque<Piece> column)
    {
        for (Piece piece : Iterables.limit(column, PIECES_UNDER_WAY)) {
            Request request = piece.request();
            if (request.bytes == null) {
                int length = toIntExact(request.end - request.start);
                if (memory.getBytes() + length > MAX_FILE_BYTES || !MemoryBudget.NODE.hasSpare(length)) {
                    return;
                }
                memory.setBytes(memory.getBytes() + length);
                bytesFetched += length;
                FutureTask<byte[]> task = new FutureTask<>(() -> fetch(request.start, length));
                request.bytes = task;
                Thread.ofVirtual().name("paimon-prefetch").start(() -> runInTurn(task));
            }
        }
    }

    private static void runInTurn(Runnable task)
    {
        REQUESTS.acquireUninterruptibly();
        try {
            task.run();
        }
        finally {
            REQUESTS.release();
        }
    }

    // Not every store's input can be shared between threads
    private byte[] fetch(long position, int length)
            throws IOException
    {
        try (TrinoInput input = file.newInput()) {
            byte[] bytes = new byte[length];
            input.readFully(position, bytes, 0, length);
            return bytes;
        }
    }

    private void release(Piece piece)
    {
        pieces.remove(piece.range().start());
        Request request = piece.request();
        request.pieces--;
        if (request.pieces == 0 && request.bytes != null) {
            request.bytes.cancel(false);
            request.bytes = null;
            memory.setBytes(memory.getBytes() - (request.end - request.start));
        }
    }

    private static byte[] await(Request request)
            throws IOException
    {
        try {
            return requireNonNull(request.bytes).get();
        }
        catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
        catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IOException(cause);
        }
    }

    private static long length(List<ByteRange> ranges)
    {
        return ranges.stream().mapToLong(ByteRange::length).sum();
    }
}
