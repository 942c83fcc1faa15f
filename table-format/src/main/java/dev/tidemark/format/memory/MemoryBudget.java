package dev.tidemark.format.memory;

import com.google.common.util.concurrent.ListenableFuture;
import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.memory.context.MemoryReservationHandler;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.MemoryContext;

import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

import static com.google.common.util.concurrent.Futures.immediateVoidFuture;
import static dev.tidemark.format.Errors.error;
import static io.trino.memory.context.AggregatedMemoryContext.newRootAggregatedMemoryContext;
import static io.trino.spi.StandardErrorCode.EXCEEDED_LOCAL_MEMORY_LIMIT;
import static java.lang.Math.clamp;
import static java.lang.Math.max;

/**
 * The heap that all readers and writers of one JVM share. Each counts what it holds in an {@link #open account}, before it allocates anything large.
 * <p>
 * Two rules keep the total down. Whoever can give memory back, as a write buffer can by flushing, does so at its {@link #allowance}.
 * An account that would take the total past the limit waits a little for others to finish, and is then refused. Small
 * accounts are never refused, so the statement that fails is one that holds much.
 */
@Internal
public final class MemoryBudget
{
    public static final MemoryBudget NODE = new MemoryBudget(Heap.BYTES / 2, Duration.ofSeconds(10));

    private static final Cleaner CLEANER = Cleaner.create();
    // An account with less does not count when the budget is divided
    private static final long HOLDER_BYTES = 1 << 20;
    private static final long WAIT_STEP_MILLIS = 100;
    private static final long COLLECTION_INTERVAL_NANOS = Duration.ofSeconds(30).toNanos();

    private final long limit;
    private final Duration patience;
    private final AtomicLong used = new AtomicLong();
    private final AtomicInteger holders = new AtomicInteger();
    private final AtomicLong nextCollection = new AtomicLong(System.nanoTime());

    public MemoryBudget(long limit, Duration patience)
    {
        this.limit = limit;
        this.patience = patience;
    }

    /**
     * An account whose bytes are also counted in another context, such as Trino's. Closing it gives all of them back.
     * If that context is an account already, the result is a part of it.
     */
    public AggregatedMemoryContext open(TableName table, AggregatedMemoryContext reportTo)
    {
        if (reportTo instanceof Account) {
            return reportTo.newAggregatedMemoryContext();
        }
        LocalMemoryContext reported = reportTo.newLocalMemoryContext(MemoryBudget.class.getSimpleName());
        return open(table, reported::setBytes);
    }

    /**
     * An account whose total is reported to Trino, which may refuse it.
     */
    public AggregatedMemoryContext open(TableName table, MemoryContext reportTo)
    {
        Balance balance = new Balance(table);
        AggregatedMemoryContext root = newRootAggregatedMemoryContext(new Reporter(balance, reportTo), 0);
        // Trino drops the merge sink of a failed statement without closing it
        CLEANER.register(root, balance::clear);
        return new Account(root);
    }

    /**
     * An account for memory that nobody else can be told of.
     */
    public AggregatedMemoryContext open(TableName table)
    {
        return open(table, MemoryContext.NO_LIMIT);
    }

    public long usedBytes()
    {
        return used.get();
    }

    /**
     * How much a buffer may hold now. Buffers share a third of the budget: each may take what all other accounts leave of
     * that, but at most half of it, and in any case half of an equal share.
     *
     * @param heldBytes what the buffer has counted in its account
     */
    public long allowance(long heldBytes)
    {
        long shared = limit / 3;
        return clamp(shared - (used.get() - heldBytes), shared / 2 / max(1, holders.get()), shared / 2);
    }

    /**
     * Whether there is room for bytes that would only save time.
     */
    public boolean hasSpare(long bytes)
    {
        return used.get() + bytes <= limit / 3 * 2;
    }

    private boolean tryTake(long bytes, long balance)
    {
        boolean small = balance <= limit / 4 / (holders.get() + 1);
        for (long total = used.get(); small || total + bytes <= limit; total = used.get()) {
            if (used.compareAndSet(total, total + bytes)) {
                return true;
            }
        }
        return false;
    }

    private boolean awaitAndTake(long bytes, long balance)
    {
        long start = System.nanoTime();
        while (System.nanoTime() - start < patience.toNanos()) {
            try {
                Thread.sleep(WAIT_STEP_MILLIS);
            }
            catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                return false;
            }
            if (tryTake(bytes, balance)) {
                return true;
            }
            if (System.nanoTime() - start > patience.toNanos() / 4) {
                findDroppedAccounts();
            }
        }
        return false;
    }

    // Only the garbage collector can tell that an account was dropped. The JDK does the same before it refuses a direct buffer.
    private void findDroppedAccounts()
    {
        long due = nextCollection.get();
        if (System.nanoTime() - due >= 0 && nextCollection.compareAndSet(due, System.nanoTime() + COLLECTION_INTERVAL_NANOS)) {
            System.gc();
        }
    }

    /**
     * The bytes of one account. The account's root context lets one thread at a time change them.
     */
    private final class Balance
    {
        private final TableName table;
        private final AtomicLong bytes = new AtomicLong();

        Balance(TableName table)
        {
            this.table = table;
        }

        void add(long delta)
        {
            long before = bytes.get();
            long after = before + delta;
            if (delta <= 0) {
                used.addAndGet(delta);
            }
            else if (!tryTake(delta, after) && (after > limit || !awaitAndTake(delta, after))) {
                throw refusal(after, max(0, used.get() - before));
            }
            bytes.set(after);
            if ((before >= HOLDER_BYTES) != (after >= HOLDER_BYTES)) {
                holders.addAndGet(Long.signum(delta));
            }
        }

        void clear()
        {
            add(-bytes.get());
        }

        private TrinoException refusal(long needed, long others)
        {
            String sizes = "the work needs %s, other work holds %s, and this node's budget is %s"
                    .formatted(Heap.describe(needed), Heap.describe(others), Heap.describe(limit));
            String advice = needed > limit
                    ? "Give the JVM a larger heap (-Xmx); the budget is half of it"
                    : "Try again when less is running, or give the JVM a larger heap (-Xmx)";
            return error(EXCEEDED_LOCAL_MEMORY_LIMIT, "Not enough memory for table %s: %s. %s", table, sizes, advice);
        }
    }

    private record Reporter(Balance balance, MemoryContext reported)
            implements MemoryReservationHandler
    {
        @Override
        public ListenableFuture<Void> reserveMemory(String tag, long delta)
        {
            balance.add(delta);
            try {
                reported.setBytes(balance.bytes.get());
            }
            catch (RuntimeException e) {
                // Giving back never fails, although Trino closes the contexts of a cancelled query before its work has ended
                if (delta > 0) {
                    balance.add(-delta);
                    throw e;
                }
            }
            return immediateVoidFuture();
        }

        @Override
        public boolean tryReserveMemory(String tag, long delta)
        {
            try {
                reserveMemory(tag, delta);
                return true;
            }
            catch (TrinoException _) {
                return false;
            }
        }
    }

    private record Account(AggregatedMemoryContext context)
            implements AggregatedMemoryContext
    {
        @Override
        public AggregatedMemoryContext newAggregatedMemoryContext()
        {
            return new Account(context.newAggregatedMemoryContext());
        }

        @Override
        public LocalMemoryContext newLocalMemoryContext(String tag)
        {
            return context.newLocalMemoryContext(tag);
        }

        @Override
        public long getBytes()
        {
            return context.getBytes();
        }

        @Override
        public void close()
        {
            context.close();
        }
    }
}
