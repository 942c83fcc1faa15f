package dev.tidemark.cli;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Runs statements and prints their results.
 */
record SqlRunner(Connection connection, PrintWriter out)
{
    private static final Duration POLL = Duration.ofMillis(50);

    /**
     * Stops at the first that fails.
     *
     * @param cancelled once it is true, the running statement is cancelled on the server and no other starts
     */
    void run(List<String> statements, BooleanSupplier cancelled)
            throws SQLException
    {
        for (String sql : statements) {
            if (cancelled.getAsBoolean()) {
                throw new SQLException("Cancelled");
            }
            try (Statement statement = connection.createStatement()) {
                Thread watcher = Thread.ofPlatform().daemon().name("cancel").start(() -> watch(statement, cancelled));
                try {
                    execute(statement, sql, cancelled);
                }
                catch (SQLException | RuntimeException e) {
                    if (cancelled.getAsBoolean()) {
                        throw new SQLException("Cancelled. A write that was already committing may have completed", e);
                    }
                    throw e;
                }
                finally {
                    watcher.interrupt();
                }
            }
        }
    }

    private void execute(Statement statement, String sql, BooleanSupplier cancelled)
            throws SQLException
    {
        boolean hasRows = statement.execute(sql);
        long count = statement.getLargeUpdateCount();
        if (hasRows) {
            try (ResultSet rows = statement.getResultSet()) {
                count = ResultTable.print(rows, out);
            }
        }
        // The driver may end a cancelled result as if it were complete
        if (cancelled.getAsBoolean()) {
            throw new SQLException("Cancelled");
        }
        String rowCount = count == 1 ? "(1 row)" : "(%s rows)".formatted(count);
        String outcome = count > 0 ? "OK " + rowCount : "OK";
        out.println(hasRows ? rowCount : outcome);
        out.flush();
    }

    // The driver ignores a cancellation that comes before the server's first answer, so it is repeated
    private static void watch(Statement statement, BooleanSupplier cancelled)
    {
        try {
            while (true) {
                Thread.sleep(POLL);
                if (cancelled.getAsBoolean()) {
                    statement.cancel();
                }
            }
        }
        catch (InterruptedException | SQLException _) {
            // The statement has ended
        }
    }
}
