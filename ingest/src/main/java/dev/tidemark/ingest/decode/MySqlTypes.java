package dev.tidemark.ingest.decode;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;

import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static dev.tidemark.format.type.TypeKind.BIGINT;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNullElse;

/**
 * The column that holds every value of a MySQL type.
 */
final class MySqlTypes
{
    private static final Pattern SIZES = Pattern.compile("\\((\\d{1,9})(?:, ?(\\d{1,9}))?\\)");

    private MySqlTypes() {}

    /**
     * @param declaration such as {@code decimal(12,2) unsigned}
     */
    static DataType of(String declaration)
    {
        Matcher sizes = SIZES.matcher(declaration);
        if (!sizes.find()) {
            return of(declaration, OptionalInt.empty(), 0);
        }
        return of(declaration, OptionalInt.of(Integer.parseInt(sizes.group(1))), Integer.parseInt(requireNonNullElse(sizes.group(2), "0")));
    }

    static DataType of(String declaration, OptionalInt length, int scale)
    {
        String text = declaration.toLowerCase(ENGLISH);
        boolean unsigned = text.contains("unsigned");
        return switch (text.replaceFirst("(?s)[ (].*", "")) {
            case "bool", "boolean" -> DataType.of(TypeKind.BOOLEAN);
            case "bit" -> length.orElse(1) == 1 ? DataType.of(TypeKind.BOOLEAN) : DataType.BYTES;
            // Debezium sends every TINYINT as 16 bits
            case "tinyint" -> DataType.of(TypeKind.SMALLINT);
            case "smallint" -> DataType.of(unsigned ? TypeKind.INT : TypeKind.SMALLINT);
            case "mediumint", "year" -> DataType.of(TypeKind.INT);
            case "int", "integer" -> DataType.of(unsigned ? BIGINT : TypeKind.INT);
            case "bigint" -> unsigned ? Encoding.decimalType(20, 0) : DataType.of(BIGINT);
            case "serial" -> Encoding.decimalType(20, 0);
            case "float" -> DataType.of(TypeKind.FLOAT);
            case "double", "real" -> DataType.of(TypeKind.DOUBLE);
            case "decimal", "numeric", "dec", "fixed" -> Encoding.decimalType(length.orElse(10), scale);
            case "date" -> DataType.of(TypeKind.DATE);
            case "time" -> length.orElse(0) <= 3 ? DataType.of(TypeKind.TIME, 3) : DataType.STRING;
            case "datetime" -> DataType.of(TypeKind.TIMESTAMP, length.orElse(0) <= 3 ? 3 : 6);
            case "timestamp" -> DataType.of(TypeKind.TIMESTAMP_LTZ, 6);
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> DataType.BYTES;
            default -> DataType.STRING;
        };
    }
}
