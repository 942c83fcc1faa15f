package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;

import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.writer.commit.CommitFailures.mayBeCommitted;
import static java.util.Objects.requireNonNull;

/**
 * The attempts at the last step of one statement, which runs on the coordinator. Under {@code retry-policy=TASK} Trino repeats that step
 * after any failure that is not the user's, even one that came after the commit, and perhaps while the failed attempt still runs.
 * <p>
 * Attempts take turns, and share one committer, so the statement has one identity and applies once. After a success, later attempts
 * only repeat its result. Once an attempt has failed with "committed" or "outcome unknown", later failures report that same error.
 */
@Internal
public final class StatementAttempts
{
    private final Map<String, Object> remembered = new HashMap<>();
    private final Authorship author;
    private Optional<RuntimeException> committing = Optional.empty();

    public StatementAttempts(Authorship author)
    {
        this.author = requireNonNull(author, "author is null");
    }

    public static Authorship authorOf(ConnectorSession session)
    {
        return new Authorship(session.getUser(), Optional.of(session.getQueryId()));
    }

    public Authorship author()
    {
        return author;
    }

    public synchronized <T> T attempt(Supplier<T> step)
    {
        try {
            return once("result", step);
        }
        catch (RuntimeException e) {
            if (mayBeCommitted(e)) {
                committing = Optional.of(e);
            }
            throw committing.orElse(e);
        }
    }

    /**
     * Whether an earlier attempt has failed with "committed" or "outcome unknown".
     */
    public synchronized boolean mayHaveCommitted()
    {
        return committing.isPresent();
    }

    /**
     * Computes the value of a name in the first attempt that asks for it, and gives later attempts the same value.
     */
    @SuppressWarnings("unchecked")
    public synchronized <T> T once(String name, Supplier<T> supplier)
    {
        Object value = remembered.get(name);
        if (value == null) {
            value = supplier.get();
            remembered.put(name, value);
        }
        return (T) value;
    }

    /**
     * Commits a request in the name of the statement's author.
     */
    public CommitResult commit(Table table, TableSchema schema, Clock clock, CommitRequest request)
    {
        return once("committer", () -> new TableCommit(table, schema, clock)).commit(request.by(author));
    }

    /**
     * For a step that takes back what it has done when it surely fails, such as the creation of a table. Its files may then be gone,
     * so it is not run again, and Trino is told not to retry.
     */
    public <T> T attemptUnlessUndone(Supplier<T> step)
    {
        Supplier<T> outcome = attempt(() -> {
            try {
                T result = step.get();
                return () -> result;
            }
            catch (TrinoException e) {
                if (mayBeCommitted(e) || committing.isPresent()) {
                    throw e;
                }
                ErrorCode code = e.getErrorCode();
                return () -> {
                    throw new TrinoException(() -> new ErrorCode(code.getCode(), code.getName(), code.getType(), true), e.getRawMessage(), e);
                };
            }
        });
        return outcome.get();
    }
}
