package dev.tidemark.reader.keys;

import dev.tidemark.Internal;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.type.CharType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

import static io.airlift.slice.SliceUtf8.countCodePoints;
import static io.trino.spi.type.Chars.padSpaces;
import static io.trino.spi.type.Chars.trimTrailingSpaces;

/**
 * The two ways in which engines store a CHAR that is shorter than its type. To SQL they are one value, but Paimon hashes and compares
 * the bytes, so as keys they are two. Values of other types pass unchanged.
 */
@Internal
public enum Padding
{
    /**
     * Without trailing blanks, as Flink and Trino give it.
     */
    BARE,
    /**
     * Filled with blanks to the declared length, as Spark gives it.
     */
    PADDED;

    public static boolean isChar(Field field)
    {
        return field.type() instanceof DataType.Atomic type && type.kind() == TypeKind.CHAR && type.size() <= CharType.MAX_LENGTH;
    }

    /**
     * Whether a value of a CHAR column has more than one spelling.
     */
    public static boolean matters(Field field, Slice text)
    {
        return text.length() < length(field) || text.getByte(text.length() - 1) == ' ' || countCodePoints(text) < length(field);
    }

    /**
     * @param field a CHAR column
     */
    public Slice spell(Field field, Slice text)
    {
        Slice bare = trimTrailingSpaces(text);
        return this == PADDED && countCodePoints(bare) < length(field) ? padSpaces(bare, length(field)) : bare;
    }

    /**
     * @param values native values of the stored types
     */
    public <T extends @Nullable Object> List<@Nullable Object> spell(List<Field> fields, List<T> values)
    {
        List<@Nullable Object> spelt = new ArrayList<>(values);
        for (int column = 0; column < fields.size(); column++) {
            if (spelt.get(column) instanceof Slice text && isChar(fields.get(column))) {
                spelt.set(column, spell(fields.get(column), text));
            }
        }
        return spelt;
    }

    public BinaryRow spell(List<Field> fields, BinaryRow row)
    {
        return fields.stream().anyMatch(Padding::isChar) ? BinaryRow.of(fields, spell(fields, row.values(fields))) : row;
    }

    private static int length(Field field)
    {
        return ((DataType.Atomic) field.type()).size();
    }
}
