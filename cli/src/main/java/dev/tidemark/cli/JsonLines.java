package dev.tidemark.cli;

import dev.tidemark.ingest.event.Json;
import org.jspecify.annotations.Nullable;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A result as one JSON object for each row.
 */
final class JsonLines
        implements OutputFormat.Lines
{
    private final List<ResultColumn> columns;

    JsonLines(ResultSetMetaData columns)
            throws SQLException
    {
        this.columns = ResultColumn.of(columns);
        Set<String> names = new HashSet<>();
        for (ResultColumn column : this.columns) {
            if (!names.add(column.name())) {
                throw new SQLException("Two columns are named '%s', and a JSON object can hold only one. Rename one with AS".formatted(column.name()));
            }
        }
    }

    @Override
    public String header()
    {
        return "";
    }

    @Override
    public String of(ResultSet row)
            throws SQLException
    {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (ResultColumn column : columns) {
            fields.put(column.name(), column.read(row));
        }
        return Json.write(fields) + "\n";
    }
}
