package dev.tidemark.format.row;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;
import dev.tidemark.format.type.TypeKind;
import org.jspecify.annotations.Nullable;

import java.util.Comparator;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.Errors.unsupported;
import static java.lang.Float.intBitsToFloat;

/**
 * Paimon's order of keys: column by column, null first, text by its UTF-8 bytes, -0.0 before 0.0 and NaN last.
 */
@Api
public final class KeyOrder
        implements Comparator<BinaryRow>
{
    private final List<Field> fields;
    private final List<Comparator<@Nullable Object>> columns;

    public KeyOrder(List<Field> fields)
    {
        this.fields = ImmutableList.copyOf(fields);
        this.columns = fields.stream().map(field -> ofValues(field.type())).collect(toImmutableList());
    }

    /**
     * The order of native values of the stored type.
     */
    public static Comparator<@Nullable Object> ofValues(DataType type)
    {
        if (!(type instanceof Atomic atomic) || atomic.kind() == TypeKind.VARIANT) {
            throw unsupported("Ordering by a value of type %s is not supported", TypeJson.describe(type));
        }
        if (atomic.kind() == TypeKind.FLOAT) {
            return Comparator.nullsFirst((left, right) -> Float.compare(intBitsToFloat(((Long) left).intValue()), intBitsToFloat(((Long) right).intValue())));
        }
        return Comparator.nullsFirst(KeyOrder::compareNaturally);
    }

    @Override
    public int compare(BinaryRow left, BinaryRow right)
    {
        for (int field = 0; field < fields.size(); field++) {
            DataType type = fields.get(field).type();
            int result = columns.get(field).compare(left.value(field, type), right.value(field, type));
            if (result != 0) {
                return result;
            }
        }
        return 0;
    }

    /**
     * Compares keys that are already decoded.
     */
    public int compareValues(List<? extends @Nullable Object> left, List<? extends @Nullable Object> right)
    {
        for (int field = 0; field < fields.size(); field++) {
            int result = columns.get(field).compare(left.get(field), right.get(field));
            if (result != 0) {
                return result;
            }
        }
        return 0;
    }

    @SuppressWarnings("unchecked")
    private static int compareNaturally(Object left, Object right)
    {
        return ((Comparable<Object>) left).compareTo(right);
    }
}
