package dev.tidemark.trino.ddl;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.buffer.ColumnDefaults;
import io.trino.spi.TrinoException;

import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.INVALID_DEFAULT_COLUMN_VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;

/**
 * Trino gives a column's default as a SQL literal. Paimon keeps text that it casts to the column's type, after
 * removing one pair of enclosing quotes.
 */
@Internal
public final class DefaultValues
{
    private static final Pattern QUOTED = Pattern.compile("(?:[A-Za-z_ ]+ )?'(.*)'", Pattern.DOTALL);

    private DefaultValues() {}

    /**
     * @return empty for NULL, which is what a column without a default has
     */
    static Optional<String> toPaimon(String column, DataType type, String literal)
    {
        if (literal.equalsIgnoreCase("null")) {
            return Optional.empty();
        }
        if (!(type instanceof DataType.Atomic atomic)) {
            throw noExactForm(column, type);
        }
        Matcher quoted = QUOTED.matcher(literal);
        String text = quoted.matches() ? quoted.group(1).replace("''", "'") : literal;
        try {
            return Optional.of(switch (atomic.kind()) {
                case BOOLEAN -> text.toLowerCase(ENGLISH);
                case TINYINT, SMALLINT, INT, BIGINT -> String.valueOf(integer(text));
                case FLOAT, DOUBLE, DECIMAL -> text.replace("_", "");
                case DATE, TIME, TIMESTAMP -> text.strip();
                case CHAR, VARCHAR -> "'" + text + "'";
                // Paimon would read a zoned time in whatever zone each writer runs in, and has no text for bytes
                case TIMESTAMP_LTZ, BINARY, VARBINARY, VARIANT -> throw noExactForm(column, type);
            });
        }
        catch (NumberFormatException | ArithmeticException e) {
            throw error(INVALID_DEFAULT_COLUMN_VALUE, e, "The default of column '%s' is not an integer: %s", column, literal);
        }
    }

    /**
     * Trino writes a default wherever an INSERT leaves a column out, which in a partial update would replace the stored value.
     */
    static void checkAllowed(TableSchema schema, String column)
    {
        if (!isAllowed(schema, column)) {
            throw unsupported("Column '%s' cannot have a default: with this merge engine, an INSERT that leaves it out must leave its value alone", column);
        }
    }

    /**
     * The defaults that Trino cannot fill in, since it has no literal for an ARRAY, a MAP or a ROW. An INSERT that leaves such a column out sends a null.
     */
    public static ColumnDefaults withoutLiteral(TableName table, TableSchema schema)
    {
        return new ColumnDefaults(table, schema, field -> !(field.type() instanceof DataType.Atomic) && isAllowed(schema, field.name()));
    }

    static Optional<String> toLiteral(TableSchema schema, Field field)
    {
        if (!(field.type() instanceof DataType.Atomic atomic) || !isAllowed(schema, field.name())) {
            return Optional.empty();
        }
        return field.defaultValue().map(DefaultValues::unquote).map(text -> switch (atomic.kind()) {
            case BOOLEAN -> String.valueOf(text.strip().matches("(?i)t|true|y|yes|1"));
            case TINYINT, SMALLINT, INT, BIGINT -> text.matches("-?\\d+") ? text : "BIGINT " + quote(text);
            case FLOAT -> "REAL " + quote(text);
            case DOUBLE -> "DOUBLE " + quote(text);
            case DECIMAL -> "DECIMAL " + quote(text);
            case DATE -> "DATE " + quote(text);
            case TIME -> "TIME " + quote(text);
            case TIMESTAMP, TIMESTAMP_LTZ -> "TIMESTAMP " + quote(text);
            case CHAR, VARCHAR, VARIANT -> quote(text);
            case BINARY, VARBINARY -> "X" + quote(HexFormat.of().formatHex(text.getBytes(UTF_8)));
        });
    }

    private static boolean isAllowed(TableSchema schema, String column)
    {
        return !schema.hasPrimaryKey() || !TableProperties.mergesColumns(schema.options()) || schema.primaryKeys().stream().anyMatch(column::equalsIgnoreCase);
    }

    private static long integer(String literal)
    {
        String digits = literal.replace("_", "").strip().toLowerCase(ENGLISH);
        for (Map.Entry<String, Integer> radix : Map.of("0x", 16, "0o", 8, "0b", 2).entrySet()) {
            if (digits.contains(radix.getKey())) {
                return Long.parseLong(digits.replaceFirst(radix.getKey(), ""), radix.getValue());
            }
        }
        return new BigDecimal(digits).longValueExact();
    }

    private static String unquote(String text)
    {
        return text.length() > 1 && text.startsWith("'") && text.endsWith("'") ? text.substring(1, text.length() - 1) : text;
    }

    private static String quote(String text)
    {
        return "'" + text.replace("'", "''") + "'";
    }

    private static TrinoException noExactForm(String column, DataType type)
    {
        return unsupported("Column '%s' cannot have a default: Paimon has no exact form for one of type %s", column, type.sqlType().getDisplayName());
    }
}
