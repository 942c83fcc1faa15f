package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * A column, or a member somewhere inside a ROW column.
 *
 * @param path the field ids of the members that lead from the column to the value; empty for the column itself
 */
@Internal
public record PaimonColumnHandle(int fieldId, List<Integer> path, String name, Type type)
        implements ColumnHandle
{
    public PaimonColumnHandle
    {
        path = ImmutableList.copyOf(path);
        requireNonNull(name, "name is null");
        requireNonNull(type, "type is null");
    }

    /**
     * A column of an unsupported type is listed as varbinary, so that it is refused by name rather than left out.
     */
    public static PaimonColumnHandle of(Field field)
    {
        return new PaimonColumnHandle(
                field.id(), ImmutableList.of(), field.name().toLowerCase(ENGLISH), field.type().isSupported() ? field.type().sqlType() : VARBINARY);
    }

    /**
     * The columns of a table among others that are added to them, such as {@code _change}. An added one whose name the table has gets more
     * underscores in front, until its name is free.
     */
    public static List<PaimonColumnHandle> besideColumnsOf(TableSchema schema, List<Field> fields)
    {
        Set<String> taken = schema.fields().stream().map(field -> of(field).name()).collect(toImmutableSet());
        return fields.stream()
                .map(field -> {
                    String name = field.name();
                    while (schema.fieldById(field.id()).isEmpty() && taken.contains(name)) {
                        name = "_" + name;
                    }
                    return of(field.withName(name));
                })
                .collect(toImmutableList());
    }

    public PaimonColumnHandle member(Field member)
    {
        return new PaimonColumnHandle(
                fieldId, ImmutableList.<Integer>builder().addAll(path).add(member.id()).build(), name + "." + member.name(), member.type().sqlType());
    }

    /**
     * The declared type of the value, given the column that holds it.
     */
    public DataType declaredType(Field column)
    {
        DataType type = column.type();
        for (int id : path) {
            type = ((DataType.RowOf) type).fields().stream().filter(member -> member.id() == id).findFirst().orElseThrow().type();
        }
        return type;
    }

    @Override
    public String toString()
    {
        return name + ":" + type.getDisplayName();
    }
}
