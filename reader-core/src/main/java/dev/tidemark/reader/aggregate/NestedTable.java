package dev.tidemark.reader.aggregate;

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
    private static final String NULL_STRATEGY = "nested-key-null-strategy";

    private enum NullKeys
    {
        MERGE,
        IGNORE,
        ERROR,
    }

    private final ArrayType type;
    private final RowOf rowType;
    private final List<Integer> key;
    private final NullKeys nullKeys;

    NestedTable(Declaration declaration)
    {
        if (!(declaration.field().type() instanceof ArrayOf array) || !(array.element() instanceof RowOf row)) {
            throw declaration.invalid("an ARRAY of ROW");
        }
        this.type = (ArrayType) array.storedType();
        this.rowType = row;
        this.key = declaration.members("nested-key", row);
        if (key.isEmpty() && (declaration.option(NULL_STRATEGY).isPresent() || declaration.option("nested-sequence-field").isPresent())) {
            throw declaration.invalid("option '%s' for its other nested options".formatted(declaration.optionName("nested-key")));
        }
        this.nullKeys = switch (declaration.option(NULL_STRATEGY).orElse("merge").toLowerCase(ENGLISH)) {
            case "merge" -> NullKeys.MERGE;
            case "ignore" -> NullKeys.IGNORE;
            case "error" -> NullKeys.ERROR;
            default -> throw declaration.invalid("option '%s' to be merge, ignore or error".formatted(declaration.optionName(NULL_STRATEGY)));
        };
    }

    RowOf rowType()
    {
        return rowType;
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

    Block array(Collection<? extends List<?>> rows)
    {
        return Containers.array(type, rows);
    }

    private boolean admits(List<?> row)
    {
        if (nullKeys == NullKeys.MERGE || !key(row).contains(null)) {
            return true;
        }
        if (nullKeys == NullKeys.ERROR) {
            throw new IllegalArgumentException("a nested key contains null, and its %s is 'error'".formatted(NULL_STRATEGY));
        }
        return false;
    }
}
