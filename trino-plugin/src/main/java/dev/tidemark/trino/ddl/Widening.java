package dev.tidemark.trino.ddl;

import com.google.common.collect.Lists;
import dev.tidemark.format.io.StoredNames;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.LosslessChanges;
import dev.tidemark.format.type.TypeKind;

import java.util.List;
import java.util.Optional;

/**
 * Which changes of type keep every value. Paimon allows others too, and then wraps, cuts or nulls stored values as it
 * reads them; in SQL a value that does not fit is an error.
 */
final class Widening
{
    private Widening() {}

    /**
     * Members of a ROW are matched by name, so the new type may add, drop and reorder them.
     */
    static boolean keepsValues(DataType from, DataType to)
    {
        return switch (from) {
            case Atomic source when to instanceof Atomic target -> keepsValues(source, target);
            case ArrayOf source when to instanceof ArrayOf target -> keepsValues(source.element(), target.element());
            case MapOf source when to instanceof MapOf target -> keepsValues(source.key(), target.key()) && keepsValues(source.value(), target.value());
            case RowOf source when to instanceof RowOf target -> target.fields().stream()
                    .allMatch(member -> member(source, member.name()).stream().allMatch(old -> keepsValues(old, member.type())));
            default -> false;
        };
    }

    /**
     * The type at a path, which is empty if the path leads nowhere.
     */
    static Optional<DataType> typeAt(DataType type, List<String> path)
    {
        if (path.isEmpty()) {
            return Optional.of(type);
        }
        Optional<DataType> next = switch (type) {
            case RowOf row -> member(row, path.getFirst());
            case ArrayOf array -> Optional.of(array.element());
            case MapOf map -> Optional.of(path.getFirst().equals("key") ? map.key() : map.value());
            default -> Optional.empty();
        };
        return next.flatMap(inner -> typeAt(inner, path.subList(1, path.size())));
    }

    private static Optional<DataType> member(RowOf row, String name)
    {
        return StoredNames.resolve("field", name, Lists.transform(row.fields(), Field::name))
                .flatMap(stored -> row.fields().stream().filter(field -> field.name().equals(stored)).findFirst())
                .map(Field::type);
    }

    // SQL takes a DOUBLE for an approximate number, so a DECIMAL stays a DECIMAL however few its digits
    private static boolean keepsValues(Atomic from, Atomic to)
    {
        return LosslessChanges.isLossless(from, to) && (from.kind() != TypeKind.DECIMAL || to.kind() == TypeKind.DECIMAL);
    }
}
