package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.writer.backup.Run;
import dev.tidemark.writer.backup.TableCheck;
import io.trino.spi.TrinoException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import static dev.tidemark.cli.BackupCommand.amount;
import static dev.tidemark.cli.BackupCommand.count;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_FOUND;
import static io.trino.spi.StandardErrorCode.TABLE_NOT_FOUND;
import static java.util.stream.Collectors.joining;

@SuppressWarnings("NullAway.Init")
@Command(name = "check", sortOptions = false, description = "Read every file that the versions of some tables need, and name those that are missing " +
        "or damaged. The status is 1 if there are any.")
final class CheckCommand
        extends Subcommand
{
    private static final int MAX_NAMED_VERSIONS = 20;

    @Mixin
    CatalogOptions catalog;

    @Mixin
    TableNames names;

    private final Run run = new Run(() -> false);
    private volatile String current = "";

    @Override
    public Integer call()
            throws IOException
    {
        List<TableNames.Name> wanted = names.all();
        boolean sound = true;
        try (Closer closer = Closer.create()) {
            Catalog opened = catalog.open(closer);
            try (Progress progress = new Progress(log(), () -> "Checking %s. Read so far: %s".formatted(current, amount(run.files(), run.bytes())))) {
                for (TableNames.Name name : wanted) {
                    sound &= attempt(progress, () -> name.table()
                            .map(table -> checkOne(opened, table, progress))
                            .orElseGet(() -> checkSchema(opened, name.database(), progress)));
                }
            }
        }
        return sound ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private boolean checkSchema(Catalog opened, String name, Progress progress)
    {
        String database = opened.findDatabase(name).orElseThrow(() -> error(SCHEMA_NOT_FOUND, "Schema %s does not exist in %s", name, catalog.place()));
        List<Table> tables = Stream.concat(opened.tables(database).stream(), TableCheck.withoutSchemas(opened, database).stream()).toList();
        List<TableName> views = opened.listViews(database);
        if (tables.isEmpty() && views.isEmpty()) {
            print(progress, database + ": has no tables");
        }
        boolean sound = true;
        for (Table table : tables) {
            sound &= attempt(progress, () -> check(table, progress));
        }
        for (TableName view : views) {
            sound &= attempt(progress, () -> checkOne(opened, view, progress));
        }
        return sound;
    }

    private boolean checkOne(Catalog opened, TableName name, Progress progress)
    {
        Optional<Table> table = opened.findTable(name).or(() -> opened.findDatabase(name.database()).stream()
                .flatMap(database -> TableCheck.withoutSchemas(opened, database).stream())
                .filter(folder -> folder.name().table().equalsIgnoreCase(name.table()))
                .findFirst());
        if (table.isPresent()) {
            return check(table.get(), progress);
        }
        if (opened.findView(name).isEmpty()) {
            throw error(TABLE_NOT_FOUND, "Table %s does not exist in %s", name, catalog.place());
        }
        print(progress, name + ": ok. It is a view");
        return true;
    }

    private boolean check(Table table, Progress progress)
    {
        current = table.toString();
        TableCheck.Result result = TableCheck.check(table, run);
        for (TableCheck.Fault fault : result.faults()) {
            print(progress, "%s: %s %s".formatted(table, fault.isMissing() ? "missing" : fault.isDamaged() ? "damaged" : "unreadable", fault.path()));
            if (!fault.isMissing()) {
                print(progress, "    " + fault.failure().getRawMessage());
            }
            if (!fault.neededBy().isEmpty()) {
                int more = fault.neededBy().size() - MAX_NAMED_VERSIONS;
                String listed = fault.neededBy().stream().limit(MAX_NAMED_VERSIONS).collect(joining(", "));
                print(progress, "    Needed by " + listed + (more > 0 ? " and %s more".formatted(more) : ""));
            }
        }
        print(progress, "%s: %s. Read %s, for %s%s".formatted(
                table,
                result.faults().isEmpty() ? "ok" : count(result.faults().size(), "bad file"),
                amount(result.files(), result.bytes()),
                count(result.versions(), "version"),
                result.undecoded() == 0 ? "" : ". Of a format that cannot be decoded: " + count(result.undecoded(), "file")));
        return result.faults().isEmpty();
    }

    private boolean attempt(Progress progress, BooleanSupplier check)
    {
        try {
            return check.getAsBoolean();
        }
        catch (TrinoException e) {
            progress.erase();
            log().println("error: " + ResultTable.printable(String.valueOf(e.getMessage())));
            return false;
        }
    }

    private void print(Progress progress, String line)
    {
        progress.erase();
        out().println(ResultTable.printable(line));
    }
}
