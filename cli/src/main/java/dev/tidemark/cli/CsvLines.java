package dev.tidemark.cli;

import dev.tidemark.ingest.event.Json;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A result as CSV. Every value is in quotes, so that an empty text differs from a null, which is an empty cell.
 */
final class CsvLines
        implements OutputFormat.Lines
{
    private static final CSVFormat FORMAT = CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.ALL_NON_NULL).get();
    // What a spreadsheet would run, also in the full-width forms that East Asian ones accept
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r\\n]|[\\p{Z}\\p{C}]*+[=+\\-@\uFF1D\uFF0B\uFF0D\uFF20]");

    private final List<ResultColumn> columns;
    private final boolean forSpreadsheet;

    /**
     * @param forSpreadsheet whether a text that looks like a formula gets an apostrophe before it
     */
    CsvLines(ResultSetMetaData columns, boolean forSpreadsheet)
            throws SQLException
    {
        this.columns = ResultColumn.of(columns);
        this.forSpreadsheet = forSpreadsheet;
    }

    @Override
    public String header()
    {
        return line(columns.stream().map(column -> text(column.name())).toList());
    }

    @Override
    public String of(ResultSet row)
            throws SQLException
    {
        List<@Nullable String> cells = new ArrayList<>();
        for (ResultColumn column : columns) {
            Object value = column.read(row);
            cells.add(switch (value) {
                case null -> null;
                case String text -> text(text);
                // Base64 can begin with a plus
                case byte[] _ -> text(Json.spell(value));
                default -> Json.spell(value);
            });
        }
        return line(cells);
    }

    private String text(String text)
    {
        return forSpreadsheet && FORMULA.matcher(text).lookingAt() ? "'" + text : text;
    }

    private static String line(List<? extends @Nullable String> cells)
    {
        return FORMAT.format(cells.toArray()) + "\n";
    }
}
