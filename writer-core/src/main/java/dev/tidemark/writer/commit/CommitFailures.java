package dev.tidemark.writer.commit;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_FAILED_AFTER_COMMIT;

/**
 * Makes and recognises the errors after which a change is, or may be, in the table although its call failed.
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
}
