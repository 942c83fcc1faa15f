package dev.tidemark.reader.merge;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.type.Field;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives a number to each column that a merge may read, so that its loops index arrays. The key's columns come first.
 */
final class MergeColumns
{
    private final List<Field> fields = new ArrayList<>();
    private final List<Type> types = new ArrayList<>();
    private final Map<Integer, Palette> palettes = new HashMap<>();
    private final List<Type> keyTypes;
    private final int sequenceNumber;
    private final int kind;

    MergeColumns(List<Field> key)
    {
        key.forEach(this::add);
        keyTypes = ImmutableList.copyOf(types);
        sequenceNumber = add(Field.SEQUENCE_NUMBER);
        kind = add(Field.VALUE_KIND);
    }

    int add(Field field)
    {
        int index = fields.indexOf(field);
        if (index >= 0) {
            return index;
        }
        fields.add(field);
        types.add(field.type().storedType());
        return fields.size() - 1;
    }

    int[] addAll(List<Field> added)
    {
        return added.stream().mapToInt(this::add).toArray();
    }

    List<Field> fields()
    {
        return fields;
    }

    Type type(int column)
    {
        return types.get(column);
    }

    Palette palette(int column)
    {
        return palettes.computeIfAbsent(column, _ -> new Palette(type(column)));
    }

    List<Type> keyTypes()
    {
        return keyTypes;
    }

    int sequenceNumber()
    {
        return sequenceNumber;
    }

    int kind()
    {
        return kind;
    }
}
