package dev.tidemark.trino.ddl;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.writer.upkeep.HistoryUpkeep;

import java.time.Clock;

/**
 * Drops tables and schemas, unless that would destroy recorded history.
 */
@Internal
public record Drops(Catalog catalog, Clock clock)
{
    public void table(TableName name)
    {
        catalog.findTable(name).ifPresent(this::check);
        catalog.dropTable(name);
    }

    public void schema(String name, boolean cascade)
    {
        if (cascade) {
            catalog.tables(name).forEach(this::check);
        }
        catalog.dropDatabase(name, cascade);
    }

    private void check(Table table)
    {
        new HistoryUpkeep(table, clock).checkDroppable();
    }
}
