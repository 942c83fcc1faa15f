package dev.tidemark.ingest.condition;

import com.google.common.base.Splitter;
import dev.tidemark.Internal;
import dev.tidemark.ingest.Setting;
import io.trino.spi.Page;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * A column of any type, or a field of a row, that is compared between two rows as {@code IS DISTINCT FROM} does.
 */
@Internal
public final class WatchedColumn
{
    private final Term.Value value;

    /**
     * @param name a column, or a path with dots
     */
    public WatchedColumn(Columns columns, String name)
    {
        this.value = columns.find(Setting.CHANGED, columns.has(name) ? List.of(name) : Splitter.on('.').splitToList(name), false).value();
    }

    public boolean isNull(Page page, int position)
    {
        return value.of(page, position) == null;
    }

    public boolean isDistinct(Page left, int leftPosition, Page right, int rightPosition)
    {
        return !areIdentical(value.of(left, leftPosition), value.of(right, rightPosition));
    }

    private static boolean areIdentical(@Nullable Object left, @Nullable Object right)
    {
        if (left instanceof List<?> first && right instanceof List<?> second) {
            return first.size() == second.size() && IntStream.range(0, first.size()).allMatch(index -> areIdentical(first.get(index), second.get(index)));
        }
        if (left instanceof Map<?, ?> first && right instanceof Map<?, ?> second) {
            return first.keySet().equals(second.keySet()) && first.keySet().stream().allMatch(key -> areIdentical(first.get(key), second.get(key)));
        }
        if ((left instanceof Double || left instanceof Float) && (right instanceof Double || right instanceof Float)) {
            return CommonType.DOUBLE.areIdentical(((Number) left).doubleValue(), ((Number) right).doubleValue());
        }
        return Objects.deepEquals(left, right);
    }
}
