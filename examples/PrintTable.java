package examples;

import dev.tidemark.catalogs.CatalogFile;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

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
            TableState state = TableState.resolve(table, Version.LATEST);
            List<Field> columns = state.schema().fields();
            SplitReader reader = new SplitReader(new MergeCache(16 << 20));
            for (Split split : Planner.plan(state, TupleDomain.all(), PlanOptions.DEFAULT).splits()) {
                try (PageStream pages = reader.read(
                        table, state.schemaOf(split.branch()), split, columns, TupleDomain.all(), ReadOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
                    for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
                        print(columns, page);
                    }
                }
            }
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
