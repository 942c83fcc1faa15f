package dev.tidemark.ingest.load;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.util.Objects.requireNonNull;

/**
 * Compacts the buckets that a stream has written, on a thread of its own, so that a long compaction does not hold up fresh rows.
 * If the stream makes 30 commits ({@code num-sorted-run.stop-trigger}) during one compaction, its next commit waits. That bounds the number of files.
 */
final class BackgroundCompactor
        implements AutoCloseable
{
    private static final int DEFAULT_COMMITS_AHEAD = 30;

    private final Table table;
    private final Optional<Authorship> author;
    private final Executor archiver;
    private final LongConsumer onCompacted;
    private final int maxCommitsAhead;
    private final ExecutorService executor = Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().name("compaction").factory());
    private final Set<BucketId> waiting = new HashSet<>();
    private Future<?> running = CompletableFuture.completedFuture(null);
    private int commitsAhead;

    /**
     * @param onCompacted is told how many nanoseconds each compaction took
     */
    BackgroundCompactor(Table table, Optional<Authorship> author, Executor archiver, LongConsumer onCompacted)
    {
        this.table = table;
        this.author = author;
        this.archiver = archiver;
        this.onCompacted = onCompacted;
        this.maxCommitsAhead = OptionKeys.NUM_SORTED_RUN_STOP_TRIGGER.get(table.schemas().latest()).orElse(DEFAULT_COMMITS_AHEAD);
    }

    void written(List<BucketId> buckets)
    {
        waiting.addAll(buckets);
        commitsAhead += buckets.isEmpty() ? 0 : 1;
        if (running.isDone()) {
            await();
            commitsAhead = 0;
            if (!waiting.isEmpty()) {
                Set<BucketId> batch = Set.copyOf(waiting);
                waiting.clear();
                running = executor.submit(() -> compact(batch));
            }
        }
    }

    void awaitRoom()
    {
        if (commitsAhead >= maxCommitsAhead) {
            await();
        }
    }

    /**
     * Finishes what is due, so that a short run leaves the table as its options ask.
     */
    @Override
    public void close()
    {
        try (executor) {
            await();
            written(List.of());
            await();
        }
    }

    private void compact(Set<BucketId> buckets)
    {
        long start = System.nanoTime();
        try {
            List<CommitMessage> messages = Optimizer.maintain(table, buckets, WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext());
            if (!messages.isEmpty()) {
                CommitRequest request = CommitRequest.of(messages);
                TableCommit commit = new TableCommit(table, table.schemas().latest(), Clock.systemUTC());
                commit.archiveWith(archiver);
                commit.commit(author.map(request::by).orElse(request));
                onCompacted.accept(System.nanoTime() - start);
            }
        }
        catch (TrinoException e) {
            // Another writer compacted the same files first, and they have expired since
            if (!Storage.isMissingFile(e) && !e.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode())) {
                throw e;
            }
        }
    }

    private void await()
    {
        try {
            Futures.getUnchecked(running);
        }
        catch (UncheckedExecutionException e) {
            running = CompletableFuture.completedFuture(null);
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw e;
        }
    }
}
