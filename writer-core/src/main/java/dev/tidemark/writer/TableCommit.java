package dev.tidemark.writer;

import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.change.WriteReconciler;
import dev.tidemark.writer.commit.CommitFailures;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.CommitResult;
import dev.tidemark.writer.commit.Committer;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.schema.TableCreation.PendingTable;
import dev.tidemark.writer.upkeep.Upkeep;

import java.time.Clock;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Executor;

/**
 * Commits what writers have prepared, and then does the table's upkeep. For use by one thread.
 * <p>
 * After a failure with the code {@code PAIMON_FAILED_AFTER_COMMIT} the rows are in the table, after {@code PAIMON_COMMIT_UNKNOWN}
 * they may be, and after any other they are not. Whichever it was, the same request can be given again and applies once.
 */
@Api
public final class TableCommit
{
    private final Table table;
    private final Committer committer;
    private final Clock clock;
    private Upkeep upkeep;

    /**
     * Commits under a new, random user.
     *
     * @param schema the one that the files are written with
     */
    public TableCommit(Table table, TableSchema schema, Clock clock)
    {
        this(table, clock, new Committer(table, schema, clock, new WriteReconciler(table, schema, clock)));
    }

    /**
     * Commits under a user that may have committed before, and skips the identifiers that it has reached.
     */
    public TableCommit(Table table, TableSchema schema, Clock clock, String user)
    {
        this(table, clock, new Committer(table, schema, clock, new WriteReconciler(table, schema, clock), user));
    }

    TableCommit(Table table, Clock clock, Committer committer)
    {
        this.table = table;
        this.committer = committer;
        this.clock = clock;
        this.upkeep = new Upkeep(table, clock);
    }

    /**
     * Leaves the archiving of history to another thread, so that no commit waits for it.
     *
     * @see Upkeep#Upkeep(Table, Clock, Executor)
     */
    @Internal
    public void archiveWith(Executor archiver)
    {
        upkeep = new Upkeep(table, clock, archiver);
    }

    /**
     * Creates or replaces a table that {@link TableCreation#begin} has given, together with its rows.
     */
    public static void finish(Catalog catalog, Table table, TableSchema schema, Clock clock, CommitRequest request)
    {
        TableCommit commit = new TableCommit(table, schema, clock);
        new TableCreation(catalog, clock).finish(new PendingTable(table, schema), request, commit::commit);
    }

    public CommitResult commit(CommitRequest request)
    {
        CommitResult result = commitWithoutUpkeep(request);
        if (!result.snapshots().isEmpty()) {
            runUpkeep();
        }
        return result;
    }

    /**
     * For a caller that has something to do before anything expires, and then calls {@link #runUpkeep()}.
     */
    public CommitResult commitWithoutUpkeep(CommitRequest request)
    {
        return committer.commit(request);
    }

    public void runUpkeep()
    {
        try {
            upkeep.afterCommit();
        }
        catch (RuntimeException e) {
            throw CommitFailures.failedAfterCommit(table, "the upkeep after it", e);
        }
    }

    /**
     * Deletes the files of messages that will not be committed. Those of the last request stay if it may have been.
     */
    public void abort(List<CommitMessage> messages)
    {
        committer.abort(messages);
    }

    /**
     * The identifier of the user's last commit, if its snapshot is still there.
     */
    public OptionalLong lastIdentifier()
    {
        return committer.lastIdentifier();
    }
}
