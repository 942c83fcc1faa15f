package dev.tidemark.trino.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A name of the form {@code table[$branch_name][$suffix]}.
 */
@Internal
public record RelationName(SchemaTableName table, Optional<String> branch, Optional<String> suffix)
{
    private static final Pattern PATTERN = Pattern.compile("([^$]+)(?:\\$branch_([^$]+))?(?:\\$([^$]+))?");

    /**
     * @return empty if no table can have this name
     */
    public static Optional<RelationName> parse(SchemaTableName name)
    {
        Matcher matcher = PATTERN.matcher(name.getTableName());
        if (!matcher.matches()) {
            return Optional.empty();
        }
        SchemaTableName table = new SchemaTableName(name.getSchemaName(), matcher.group(1));
        return Optional.of(new RelationName(table, Optional.ofNullable(matcher.group(2)), Optional.ofNullable(matcher.group(3))));
    }

    public static TableName toTableName(SchemaTableName name)
    {
        return new TableName(name.getSchemaName(), name.getTableName());
    }

    public static SchemaTableName toSchemaTableName(TableName name)
    {
        return new SchemaTableName(name.database(), name.table());
    }
}
