package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.RowOf;
import io.trino.spi.block.Block;
import io.trino.spi.type.ArrayType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

import static java.util.Locale.ENGLISH;

/**
 * An ARRAY of ROW that is treated as a table, with the key that {@code nested-key} gives it.
 */
final class NestedTable
{
    private final ArrayType type;
    private final RowOf rowType;
    private final long rowBytes;
    private final List<Integer> key;
    private final String nullKeys;

    NestedTable(Declaration declaration)
    {
        if (!(declaration.field().type() instanceof ArrayOf array) || !(array.element() instanceof RowOf row)) {
            throw declaration.invalid("an ARRAY of ROW");
        }
        this.type = (ArrayType) array.storedType();
        this.rowType = row;
        // A row and its key
        this.rowBytes = 2 * Containers.entryBytes(type.getElementType());
        this.key = declaration.members(OptionKeys.FIELD_NESTED_KEY, row);
        OptionKey<String> strategy = OptionKeys.FIELD_NESTED_KEY_NULL_STRATEGY.of(declaration.field().name());
        if (key.isEmpty() && (strategy.isSet(declaration.options()) || declaration.get(OptionKeys.FIELD_NESTED_SEQUENCE_FIELD).isPresent())) {
            throw declaration.invalid("option '%s' for its other nested options".formatted(declaration.name(OptionKeys.FIELD_NESTED_KEY)));
        }
        this.nullKeys = strategy.get(declaration.options()).toLowerCase(ENGLISH);
        if (!List.of("merge", "ignore", "error").contains(nullKeys)) {
            throw declaration.invalid("option '%s' to be merge, ignore or error".formatted(strategy));
        }
    }

    RowOf rowType()
    {
        return rowType;
    }

    long rowBytes()
    {
        return rowBytes;
    }

    boolean hasKey()
    {
        return !key.isEmpty();
    }

    /**
     * The rows that are not null, less those whose key the null strategy ignores.
     */
    List<List<?>> rows(@Nullable Object array)
    {
        List<List<?>> rows = new ArrayList<>();
        for (Object element : Containers.elements(type, array)) {
            if (element instanceof List<?> row && admits(row)) {
                rows.add(row);
            }
        }
        return rows;
    }

    List<?> key(List<?> row)
    {
        return key.stream().map(row::get).toList();
    }

    Block array(Collection<?> rows)
    {
        return Containers.array(type, rows);
    }

    private boolean admits(List<?> row)
    {
        if (nullKeys.equals("merge") || !key(row).contains(null)) {
            return true;
        }
        if (nullKeys.equals("error")) {
            throw new IllegalArgumentException("a nested key contains null, and its nested-key-null-strategy is 'error'");
        }
        return false;
    }
}
