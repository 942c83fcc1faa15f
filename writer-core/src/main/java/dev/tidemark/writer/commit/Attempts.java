package dev.tidemark.writer.commit;

import com.google.common.base.Stopwatch;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Supplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;

/**
 * Runs one step of a commit on the latest snapshot, again and again until no other writer comes first. By default it waits a random time of
 * up to 10 ms, then 20, 40 and so on up to 500 ms, and gives up after 10 minutes. Those are real times, whatever clock stamps the snapshots.
 */
final class Attempts
{
    private static final int MAX_DOUBLINGS = 16;
    private static final int MAX_STALLS = 30;

    private final Table table;
    private final Supplier<TableFiles> latest;
    private final int maxRetries;
    private final Duration timeout;
    private final Duration minWait;
    private final Duration maxWait;
    private final Stopwatch elapsed = Stopwatch.createStarted();
    private int retries;

    Attempts(Table table, Options options, Supplier<TableFiles> latest)
    {
        this.table = table;
        this.latest = latest;
        this.maxRetries = OptionKeys.COMMIT_MAX_RETRIES.get(options);
        this.timeout = OptionKeys.COMMIT_TIMEOUT.get(options);
        this.minWait = OptionKeys.COMMIT_MIN_RETRY_WAIT.get(options);
        this.maxWait = OptionKeys.COMMIT_MAX_RETRY_WAIT.get(options);
    }

    static Attempts of(Table table)
    {
        return new Attempts(table, WriteSupport.checkedSchema(table).options(), () -> TableFiles.latest(table));
    }

    /**
     * @param attempt gives empty if it lost the race
     */
    <T> T run(Function<TableFiles, Optional<T>> attempt)
    {
        long lostOn = -1;
        int stalls = 0;
        while (true) {
            TableFiles base = latest.get();
            // A catalog may name its latest snapshot a moment before the file is there, but no retry brings back a lost one
            stalls = base.snapshot().isPresent() && base.snapshotId() == lostOn && !table.snapshots().exists(lostOn) ? stalls + 1 : 0;
            if (stalls > MAX_STALLS) {
                throw new TrinoException(
                        PAIMON_COMMIT_FAILED,
                        "Cannot commit to table %s: the catalog gives %s as its latest snapshot, and that file is missing. Restore it, or correct the catalog"
                                .formatted(table, table.snapshots().path(lostOn)));
            }
            lostOn = base.snapshotId();
            try {
                Optional<T> result = attempt.apply(base);
                if (result.isPresent()) {
                    return result.get();
                }
            }
            catch (TrinoException e) {
                // The table may have moved on so far that the files of this attempt's snapshot have expired
                if (!Storage.isMissingFile(e) || Publisher.isUnknownOutcome(e) || table.snapshots().exists(base.snapshotId()) || base.snapshot().isEmpty()) {
                    throw e;
                }
            }
            backOff();
        }
    }

    void backOff()
    {
        if (retries >= maxRetries || elapsed.elapsed().compareTo(timeout) > 0) {
            String message = "Cannot commit to table %s: other writers came first %s times. Try again, or raise 'commit.max-retries' and 'commit.timeout'";
            throw new TrinoException(PAIMON_COMMIT_FAILED, message.formatted(table, retries + 1));
        }
        long longest = Math.min(maxWait.toMillis(), minWait.toMillis() << Math.min(retries, MAX_DOUBLINGS));
        retries++;
        try {
            Thread.sleep(ThreadLocalRandom.current().nextLong(longest + 1));
        }
        catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TrinoException(PAIMON_COMMIT_FAILED, "Interrupted while waiting to commit to table " + table, e);
        }
    }
}
