package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_FAILED_AFTER_COMMIT;

/**
 * Makes and recognises the errors that writers must tell apart: those after which a change may be in the table, and those of a file that has expired.
 */
@Internal
public final class CommitFailures
{
    private CommitFailures() {}

    /**
     * The error for a failure that comes once a change is in the table.
     */
    public static TrinoException failedAfterCommit(Table table, String step, RuntimeException cause)
    {
        String message = "The write to table %s is committed and must not be repeated, but %s failed: %s".formatted(table, step, cause.getMessage());
        return new TrinoException(PAIMON_FAILED_AFTER_COMMIT, message, cause);
    }

    /**
     * False if the change that ended in this failure is surely not in the table.
     */
    public static boolean mayBeCommitted(RuntimeException failure)
    {
        return failure instanceof TrinoException known
                && (known.getErrorCode().equals(PAIMON_FAILED_AFTER_COMMIT.toErrorCode()) || known.getErrorCode().equals(PAIMON_COMMIT_UNKNOWN.toErrorCode()));
    }

    /**
     * Runs a read of files that another writer may have deleted.
     *
     * @return false if it stopped at a missing file
     */
    public static boolean whereStillThere(Runnable read)
    {
        try {
            read.run();
            return true;
        }
        catch (TrinoException e) {
            if (!Storage.isMissingFile(e)) {
                throw e;
            }
            return false;
        }
    }
}
