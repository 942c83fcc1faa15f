package examples;

import dev.tidemark.catalogs.CatalogFile;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableScan;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import io.trino.spi.connector.SourcePage;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Prints the current rows of a table. Arguments: a catalog file, a database and a table.
 */
final class PrintTable
{
    private PrintTable() {}

    static void main(String[] arguments)
    {
        try (CatalogFile file = CatalogFile.open(Path.of(arguments[0]))) {
            Table table = file.catalog().findTable(new TableName(arguments[1], arguments[2])).orElseThrow();
            TableScan scan = TableScan.of(TableState.resolve(table, Version.LATEST));
            scan.forEachPage(page -> print(scan.columns(), page));
        }
    }

    private static void print(List<Field> columns, SourcePage page)
    {
        for (int position = 0; position < page.getPositionCount(); position++) {
            List<Object> row = new ArrayList<>();
            for (int channel = 0; channel < columns.size(); channel++) {
                row.add(columns.get(channel).type().storedType().getObjectValue(page.getBlock(channel), position));
            }
            IO.println(row);
        }
    }
}
