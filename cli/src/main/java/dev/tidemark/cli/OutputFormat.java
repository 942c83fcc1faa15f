package dev.tidemark.cli;

import java.io.PrintWriter;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The ways in which {@code sql} prints a result.
 */
enum OutputFormat
{
    TABLE,
    CSV,
    RAW_CSV,
    JSON;

    private static final int ROWS_PER_CHECK = 10_000;

    /**
     * @param beforeOutput is run before anything is printed, perhaps more than once
     * @return the number of rows
     */
    long print(ResultSet rows, PrintWriter out, Runnable beforeOutput)
            throws SQLException
    {
        return switch (this) {
            case TABLE -> ResultTable.print(rows, out, beforeOutput);
            case CSV, RAW_CSV -> printLines(rows, new CsvLines(rows.getMetaData(), this == CSV), out, beforeOutput);
            case JSON -> printLines(rows, new JsonLines(rows.getMetaData()), out, beforeOutput);
        };
    }

    private static long printLines(ResultSet rows, Lines lines, PrintWriter out, Runnable beforeOutput)
            throws SQLException
    {
        boolean more = rows.next();
        beforeOutput.run();
        out.print(lines.header());
        long count = 0;
        for (; more; more = rows.next()) {
            out.print(lines.of(rows));
            if (++count % ROWS_PER_CHECK == 0) {
                ResultTable.checkWritten(out);
            }
        }
        return count;
    }

    /**
     * Each text that it gives is empty or ends its line.
     */
    interface Lines
    {
        String header();

        String of(ResultSet row)
                throws SQLException;
    }
}
