package dev.tidemark.format;

import dev.tidemark.Api;
import dev.tidemark.Internal;

import static java.util.Objects.requireNonNull;

/**
 * The name of a table or view. A name that a catalog returns has the case in which it is stored.
 */
@Api
public record TableName(String database, String table)
{
    public TableName
    {
        requireNonNull(database, "database is null");
        requireNonNull(table, "table is null");
    }

    /**
     * The name as it has to be written in a statement, for advice that can be pasted.
     */
    @Internal
    public String inSql()
    {
        return inSql(database) + "." + inSql(table);
    }

    private static String inSql(String name)
    {
        return name.matches("[A-Za-z_]\\w*") ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    @Override
    public String toString()
    {
        return database + "." + table;
    }
}
