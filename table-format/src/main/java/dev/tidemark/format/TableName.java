package dev.tidemark.format;

import dev.tidemark.Api;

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

    @Override
    public String toString()
    {
        return database + "." + table;
    }
}
