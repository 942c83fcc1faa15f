package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.ingest.maintain.MaintainOptions;
import dev.tidemark.ingest.maintain.Maintainer;
import dev.tidemark.ingest.watch.Monitor;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;

import static dev.tidemark.ingest.Setting.invalid;

@SuppressWarnings("NullAway.Init")
@Command(name = "maintain", sortOptions = false, description = "Archive the history of a warehouse's tables, and compact, tag and expire the write-only ones.")
final class MaintainCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions catalog;

    @Option(names = "--tables", paramLabel = "REGEX", description = "The tables to take, by DB.TABLE or by TABLE alone. Default: all, new ones too.")
    Optional<Pattern> tables = Optional.empty();

    @Option(names = "--once", description = "Archive every commit, do all else that is due, and exit. The status is 1 if a table failed.")
    boolean once;

    @Option(names = "--archive-only", description = "Another job compacts, tags and expires the write-only tables.")
    boolean archiveOnly;

    @Option(names = "--interval", paramLabel = "TIME", description = "The pause between rounds, and the time for which archived snapshots stay for "
            + "running queries. Default: ${DEFAULT-VALUE}.")
    String interval = "10s";

    @Option(names = "--threads", paramLabel = "N", description = "How many tables are archived or compacted at once. "
            + "Default: one for each 512 MB of heap, from two in all up to two a core.")
    int threads = Math.max(2, Heap.CONCURRENT_REWRITES);

    @Option(names = "--metrics", paramLabel = "[HOST:]PORT", description = "Serve OpenMetrics at /metrics. Default host: 127.0.0.1.")
    Optional<String> metrics = Optional.empty();

    @Override
    public Integer call()
            throws IOException
    {
        MaintainOptions options = options();
        try (Closer closer = Closer.create();
                StopSignal signal = new StopSignal();
                Monitor monitor = new Monitor(log(), false)) {
            if (metrics.isPresent()) {
                monitor.serve(IngestOptions.metricsAddress(metrics.get()));
            }
            try (Maintainer maintainer = new Maintainer(catalog.open(closer), options, monitor, Clock.systemUTC(), signal)) {
                if (once) {
                    try (Progress _ = Progress.inLog(log(), maintainer::progress)) {
                        maintainer.once();
                    }
                }
                else {
                    monitor.info("Watching " + catalog.place());
                    maintainer.watch();
                }
            }
            monitor.summarize();
            if (once && monitor.hasMaintenanceFailed()) {
                log().println("error: Not all tables were maintained. The warnings above say why");
                return ExitCode.SOFTWARE;
            }
        }
        return ExitCode.OK;
    }

    private MaintainOptions options()
    {
        Duration pause = IngestOptions.duration("--interval", interval);
        if (!pause.isPositive()) {
            throw invalid("--interval must be longer than 0");
        }
        if (threads < 1) {
            throw invalid("--threads must be at least 1, but is %s", threads);
        }
        Path place = catalog.place();
        if (catalog.warehouse.isPresent() && !Files.isDirectory(place)) {
            throw invalid("--warehouse must be a folder that exists, but is %s", place);
        }
        return new MaintainOptions(tables, archiveOnly, pause, threads);
    }
}
