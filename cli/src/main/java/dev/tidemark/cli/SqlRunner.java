package dev.tidemark.cli;

import dev.tidemark.format.PaimonErrorCode;
import io.trino.jdbc.QueryStats;
import io.trino.jdbc.TrinoStatement;
import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.StandardErrorCode;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Locale.ROOT;

/**
 * Runs statements and prints their results.
 *
 * @param log takes the progress, and whatever would spoil CSV or JSON
 */
record SqlRunner(Connection connection, OutputFormat format, PrintWriter out, PrintWriter log)
{
    private static final Duration POLL = Duration.ofMillis(50);
    // The driver gives a failure's code only as a number, and 0 if it has none
    private static final Map<Integer, String> ERROR_NAMES = Stream.<ErrorCodeSupplier[]>of(StandardErrorCode.values(), PaimonErrorCode.values())
            .flatMap(Stream::of)
            .map(ErrorCodeSupplier::toErrorCode)
            .filter(code -> code.getCode() != 0)
            .collect(toImmutableMap(ErrorCode::getCode, ErrorCode::getName));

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
                    if (e instanceof SQLException failure && ERROR_NAMES.get(failure.getErrorCode()) instanceof String name) {
                        throw new SQLException("%s [%s]".formatted(failure.getMessage(), name), failure);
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
        AtomicReference<String> state = new AtomicReference<>("Waiting for the server");
        statement.unwrap(TrinoStatement.class).setProgressMonitor(stats -> state.set(describe(stats)));
        boolean hasRows;
        long count;
        try (Progress progress = new Progress(log, state::get)) {
            hasRows = statement.execute(sql);
            count = statement.getLargeUpdateCount();
            if (hasRows) {
                try (ResultSet rows = statement.getResultSet()) {
                    count = format.print(rows, out, progress::endOnTerminal);
                }
            }
        }
        // The driver may end a cancelled result as if it were complete
        if (cancelled.getAsBoolean()) {
            throw new SQLException("Cancelled");
        }
        String rowCount = count == 1 ? "(1 row)" : "(%s rows)".formatted(count);
        String outcome = count > 0 ? "OK " + rowCount : "OK";
        if (format == OutputFormat.TABLE || !hasRows) {
            (format == OutputFormat.TABLE ? out : log).println(hasRows ? rowCount : outcome);
        }
        log.flush();
        ResultTable.checkWritten(out);
    }

    private static String describe(QueryStats stats)
    {
        String share = stats.getProgressPercentage().stream().mapToObj(percent -> String.format(ROOT, ", %.0f%% done", percent)).findAny().orElse("");
        return String.format(ROOT, "%s for %d s%s, %,d rows read", stats.getState(), stats.getElapsedTimeMillis() / 1000, share, stats.getProcessedRows());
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
