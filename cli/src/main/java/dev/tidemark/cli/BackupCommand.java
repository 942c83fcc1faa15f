package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.writer.backup.Backup;
import dev.tidemark.writer.backup.Run;
import io.trino.spi.TrinoException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

import static dev.tidemark.ingest.Setting.invalid;
import static io.airlift.units.DataSize.succinctBytes;

@SuppressWarnings("NullAway.Init")
@Command(name = "backup", sortOptions = false, description = "Copy tables or schemas, with their tags and history, to another warehouse while writers run. " +
        "A second run sends only what is new. To restore, back up in the other direction.")
final class BackupCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions catalog;

    @Option(names = "--to", paramLabel = "DIR", description = "The folder of the warehouse that gets the copies.")
    Optional<Path> to = Optional.empty();

    @Option(names = "--to-catalog", paramLabel = "FILE", description = "In place of that folder: a Trino catalog file.")
    Optional<Path> toCatalog = Optional.empty();

    @Mixin
    TableNames names;

    private volatile String current = "";

    @Override
    public Integer call()
            throws IOException
    {
        List<TableNames.Name> wanted = names.all();
        CatalogOptions target = target();
        boolean whole = true;
        try (Closer closer = Closer.create(); StopSignal signal = new StopSignal()) {
            Run run = new Run(signal);
            Catalog from = catalog.open(closer);
            Catalog into = target.open(closer);
            try (Progress progress = new Progress(log(), () -> "Copying %s. Sent so far: %s".formatted(current, amount(run.files(), run.bytes())))) {
                Backup backup = new Backup(from, into, run, new Report(progress));
                for (TableNames.Name name : wanted) {
                    whole &= name.table().map(backup::table).orElseGet(() -> backup.schema(name.database()));
                }
            }
        }
        return whole ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    static String amount(long files, long bytes)
    {
        return "%s, %s".formatted(count(files, "file"), succinctBytes(bytes));
    }

    static String count(long number, String noun)
    {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    private CatalogOptions target()
    {
        if (to.isPresent() == toCatalog.isPresent()) {
            throw invalid("Give either --to DIR or --to-catalog FILE");
        }
        if (to.filter(folder -> folder.toString().matches("\\w{2,}:/.*")).isPresent()) {
            throw invalid("--to is a folder on this machine. For a URL, pass --to-catalog FILE");
        }
        Path source = catalog.place();
        if (catalog.warehouse.isPresent() && !Files.isDirectory(source)) {
            throw invalid("--warehouse must be a folder that exists, but is %s", source);
        }
        if (catalog.warehouse.isPresent() && to.isPresent()) {
            String from = identity(source);
            String into = identity(to.get());
            if (from.startsWith(into) || into.startsWith(from)) {
                throw invalid("--to must be another folder than --warehouse, and neither may lie in the other. They are %s and %s", to.get(), source);
            }
        }
        CatalogOptions target = new CatalogOptions();
        target.warehouse = to;
        target.catalogFile = toCatalog;
        return target;
    }

    private static String identity(Path folder)
    {
        return Storage.local().identity(folder.toAbsolutePath().normalize().toString());
    }

    private final class Report
            implements Backup.Listener
    {
        private final Progress progress;

        Report(Progress progress)
        {
            this.progress = progress;
        }

        @Override
        public void starting(TableName table)
        {
            current = table.toString();
        }

        @Override
        public void copied(Backup.Copied table)
        {
            note("%s: %s. Sent %s; deleted %s".formatted(
                    table.name(),
                    table.latest().map(latest -> "copied up to snapshot %s of %s".formatted(latest.id(), latest.time())).orElse("copied, with no snapshots"),
                    amount(table.sentFiles(), table.sentBytes()),
                    count(table.deletedFiles(), "unused file")));
        }

        @Override
        public void note(String text)
        {
            progress.erase();
            out().println(ResultTable.printable(text));
        }

        @Override
        public void failed(TrinoException failure)
        {
            progress.erase();
            log().println("error: " + ResultTable.printable(String.valueOf(failure.getMessage())));
        }
    }
}
