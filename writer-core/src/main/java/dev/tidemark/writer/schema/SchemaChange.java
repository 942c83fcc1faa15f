package dev.tidemark.writer.schema;

import dev.tidemark.Api;
import dev.tidemark.format.type.DataType;

import java.util.List;
import java.util.Optional;

/**
 * One step of an ALTER. A path leads from a column through members of ROWs, and through {@code element} of an array and
 * {@code value} of a map; its names may have any case. Field ids within a given type are ignored.
 */
@Api
public sealed interface SchemaChange
{
    /**
     * @param path ends with the new name
     */
    record AddColumn(List<String> path, DataType type, Optional<String> comment, Optional<String> defaultValue, Position position)
            implements SchemaChange
    {
        public AddColumn(String name, DataType type)
        {
            this(List.of(name), type, Optional.empty(), Optional.empty(), Position.LAST);
        }
    }

    record RenameColumn(List<String> path, String name)
            implements SchemaChange {}

    record DropColumn(List<String> path)
            implements SchemaChange {}

    /**
     * Keeps the nullability. Members of a ROW are matched by name.
     */
    record SetType(List<String> path, DataType type)
            implements SchemaChange {}

    record SetNullable(List<String> path, boolean nullable)
            implements SchemaChange {}

    record SetColumnComment(List<String> path, Optional<String> comment)
            implements SchemaChange {}

    record SetDefault(List<String> path, Optional<String> defaultValue)
            implements SchemaChange {}

    record SetComment(Optional<String> comment)
            implements SchemaChange {}

    /**
     * @param value empty to remove the option
     */
    record SetOption(String key, Optional<String> value)
            implements SchemaChange {}

    /**
     * Where a new column goes among its siblings.
     */
    sealed interface Position
    {
        Position FIRST = new First();
        Position LAST = new Last();
    }

    record First()
            implements Position {}

    record Last()
            implements Position {}

    record After(String name)
            implements Position {}
}
