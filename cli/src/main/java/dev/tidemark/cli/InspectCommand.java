package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import io.trino.spi.TrinoException;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_FOUND;
import static java.util.Comparator.comparing;

@SuppressWarnings("NullAway.Init")
@Command(name = "inspect", description = "Show a table's health, the levels of its buckets, and its snapshots and tags; or the health of a schema's tables.")
final class InspectCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions catalog;

    @ArgGroup(multiplicity = "1")
    Name name;

    @Option(names = "--all", description = "Show every bucket and snapshot of a large table too, and the whole report of each table of a schema.")
    boolean all;

    @Option(names = "--json", description = "Print a line of JSON for each table.")
    boolean json;

    static final class Name
    {
        @Parameters(paramLabel = "DB[.TABLE]", description = "The table, or a schema for all its tables.")
        Optional<String> argument = Optional.empty();

        @Option(names = "--table", paramLabel = "DB.TABLE", description = "The table, as the other commands take it.")
        Optional<String> flag = Optional.empty();
    }

    @Override
    public Integer call()
            throws IOException
    {
        try (Closer closer = Closer.create()) {
            Optional<String> schema = name.argument.filter(text -> !text.contains("."));
            if (schema.isPresent()) {
                return inspectSchema(catalog.open(closer), schema.orElseThrow());
            }
            String table = name.argument.or(() -> name.flag).orElseThrow();
            print("Measuring " + table, () -> report(catalog.table(closer, table), false));
        }
        return ExitCode.OK;
    }

    private int inspectSchema(Catalog tables, String schema)
    {
        String database = tables.findDatabase(schema).orElseThrow(() -> error(SCHEMA_NOT_FOUND, "Schema %s does not exist in %s", schema, catalog.place()));
        List<TableName> names = tables.listTables(database).stream().sorted(comparing(TableName::table)).toList();
        if (!json) {
            out().println(names.isEmpty() ? "Schema %s has no tables".formatted(database) : all ? "Schema " + database : TableReport.summaryHeader());
        }
        int status = ExitCode.OK;
        for (int index = 0; index < names.size(); index++) {
            TableName table = names.get(index);
            try {
                String step = "Measuring %s, table %s of %s".formatted(table, index + 1, names.size());
                // A table that was dropped meanwhile is left out
                print(step, () -> tables.findTable(table).map(found -> (all && !json ? "\n" : "") + report(found, !all)).orElse(""));
            }
            catch (TrinoException e) {
                if (json) {
                    out().println(TableJson.failure(table.toString(), e.getRawMessage()));
                }
                log().println("error: Cannot inspect table %s: %s".formatted(table, e.getRawMessage()));
                status = ExitCode.SOFTWARE;
            }
        }
        return status;
    }

    private void print(String step, Supplier<String> report)
    {
        String text;
        try (Progress _ = new Progress(log(), () -> step)) {
            text = report.get();
        }
        out().print(text);
        out().flush();
    }

    private String report(Table table, boolean summary)
    {
        if (json) {
            return TableJson.of(table, Instant.now(), all) + "\n";
        }
        StringWriter text = new StringWriter();
        TableReport report = new TableReport(new PrintWriter(text), ZoneId.systemDefault());
        if (summary) {
            report.printSummary(table, Instant.now());
        }
        else {
            report.print(table, Instant.now(), all);
        }
        return text.toString();
    }
}
