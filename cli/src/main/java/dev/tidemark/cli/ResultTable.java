package dev.tidemark.cli;

import java.io.PrintWriter;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

/**
 * Prints a result as aligned text. Rows are aligned a batch at a time, so a result of any size fits in memory.
 */
final class ResultTable
{
    private static final int BATCH_ROWS = 10_000;
    private static final Set<Integer> NUMBERS = Set.of(Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.REAL, Types.DOUBLE, Types.DECIMAL);

    private final PrintWriter out;
    private final Runnable beforeOutput;
    private final int[] widths;
    private final boolean[] rightAligned;
    private final List<List<List<String>>> batch = new ArrayList<>();
    private boolean headerPrinted;

    private ResultTable(PrintWriter out, ResultSetMetaData columns, Runnable beforeOutput)
            throws SQLException
    {
        this.out = out;
        this.beforeOutput = beforeOutput;
        this.widths = new int[columns.getColumnCount()];
        this.rightAligned = new boolean[widths.length];
        List<String> header = new ArrayList<>();
        for (int column = 0; column < widths.length; column++) {
            header.add(columns.getColumnLabel(column + 1));
            rightAligned[column] = NUMBERS.contains(columns.getColumnType(column + 1));
        }
        add(header);
    }

    /**
     * @return the number of rows
     */
    static long print(ResultSet rows, PrintWriter out)
            throws SQLException
    {
        return print(rows, out, () -> {});
    }

    static long print(ResultSet rows, PrintWriter out, Runnable beforeOutput)
            throws SQLException
    {
        ResultTable table = new ResultTable(out, rows.getMetaData(), beforeOutput);
        long count = 0;
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (int column = 1; column <= table.widths.length; column++) {
                cells.add(requireNonNullElse(rows.getString(column), "NULL"));
            }
            table.add(cells);
            count++;
        }
        table.flush();
        return count;
    }

    /**
     * Flushes. A result that is cut short must not look whole.
     */
    static void checkWritten(PrintWriter out)
            throws SQLException
    {
        if (out.checkError()) {
            throw new SQLException("Cannot write the result: its reader has gone, or the disk is full");
        }
    }

    /**
     * Control characters in stored text must not reach the terminal.
     */
    static String printable(String text)
    {
        return text.replaceAll("\\p{Cc}", "?");
    }

    private void add(List<String> cells)
            throws SQLException
    {
        List<List<String>> row = cells.stream().map(cell -> cell.lines().map(ResultTable::printable).toList()).toList();
        for (int column = 0; column < widths.length; column++) {
            for (String line : row.get(column)) {
                widths[column] = Math.max(widths[column], width(line));
            }
        }
        batch.add(row);
        if (batch.size() == BATCH_ROWS) {
            flush();
        }
    }

    private void flush()
            throws SQLException
    {
        beforeOutput.run();
        for (List<List<String>> row : batch) {
            printRow(row);
            if (!headerPrinted) {
                out.println(Arrays.stream(widths).mapToObj("-"::repeat).collect(joining("-+-", "-", "-")));
                headerPrinted = true;
            }
        }
        batch.clear();
        checkWritten(out);
    }

    private void printRow(List<List<String>> row)
    {
        int height = Math.max(1, row.stream().mapToInt(List::size).max().orElse(0));
        for (int line = 0; line < height; line++) {
            StringJoiner text = new StringJoiner(" | ", " ", "");
            for (int column = 0; column < widths.length; column++) {
                String cell = line < row.get(column).size() ? row.get(column).get(line) : "";
                String padding = " ".repeat(widths[column] - width(cell));
                text.add(rightAligned[column] ? padding + cell : cell + padding);
            }
            out.println(text.toString().stripTrailing());
        }
    }

    private static int width(String text)
    {
        return text.codePointCount(0, text.length());
    }
}
