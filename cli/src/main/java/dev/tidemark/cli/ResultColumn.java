package dev.tidemark.cli;

import org.jspecify.annotations.Nullable;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads a column of a result as plain values: text, numbers, booleans, bytes, lists and maps.
 * Times stay the text that the server sent, since JDBC's classes would drop their zones and shift those that a clock change skips.
 *
 * @param index from 1
 */
record ResultColumn(int index, String name, int jdbcType, String typeName)
{
    static List<ResultColumn> of(ResultSetMetaData metadata)
            throws SQLException
    {
        List<ResultColumn> columns = new ArrayList<>();
        for (int index = 1; index <= metadata.getColumnCount(); index++) {
            columns.add(new ResultColumn(index, metadata.getColumnLabel(index), metadata.getColumnType(index), metadata.getColumnTypeName(index)));
        }
        return columns;
    }

    @Nullable
    Object read(ResultSet row)
            throws SQLException
    {
        if (jdbcType == Types.DECIMAL) {
            return row.getBigDecimal(index);
        }
        return typeName.equals("variant") ? row.getString(index) : plain(row.getObject(index, Object.class));
    }

    private static @Nullable Object plain(@Nullable Object value)
    {
        Map<@Nullable Object, @Nullable Object> fields = new LinkedHashMap<>();
        switch (value) {
            case List<?> elements -> {
                return elements.stream().map(ResultColumn::plain).toList();
            }
            case Map<?, ?> entries -> entries.forEach((key, entry) -> fields.put(plain(key), plain(entry)));
            // The driver's public Row comes only with its times converted
            case io.trino.jdbc.$internal.client.Row row -> row.getFields()
                    .forEach(field -> fields.put(field.getName().orElse("field" + field.getOrdinal()), plain(field.getValue())));
            case io.trino.jdbc.$internal.client.EncodedVariant variant -> {
                return io.trino.jdbc.Variant.fromBytes(variant.getMetadataBytes(), variant.getValueBytes()).toJson();
            }
            case null, default -> {
                return value;
            }
        }
        return fields;
    }
}
