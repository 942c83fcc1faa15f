package dev.tidemark.format.file;

import com.google.common.collect.Iterables;
import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;

import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * Finds a column of the file's schema among the names that the file holds.
 */
@Internal
public final class ColumnNames
{
    private ColumnNames() {}

    /**
     * Files taken over from Hive have their names in lower case, and lack the columns that were added after them.
     *
     * @return the index of the name, or -1 for a column that reads as null
     */
    public static int indexOf(List<String> names, Field field)
    {
        int index = names.indexOf(field.name());
        if (index < 0) {
            index = Iterables.indexOf(names, field.name()::equalsIgnoreCase);
        }
        checkArgument(index >= 0 || field.type().nullable(), "it lacks the NOT NULL column %s", field.name());
        return index;
    }
}
