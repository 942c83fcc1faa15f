package dev.tidemark.ingest;

import com.google.common.collect.Maps;
import dev.tidemark.format.Table;
import dev.tidemark.ingest.decode.Format;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.load.LoadOptions.Evolution;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.FileSource;
import dev.tidemark.ingest.source.InputFormat;
import dev.tidemark.ingest.source.Source;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.ingest.watch.DeadLetters;
import dev.tidemark.ingest.watch.Monitor;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.TableRows;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Runs sources against a warehouse in a folder. A stream commits only when it ends.
 */
public final class Loads
{
    private final Path directory;
    private final Warehouse warehouse;
    private final StringWriter log = new StringWriter();
    private LoadOptions options = LoadOptions.DEFAULT;
    private Optional<Path> deadLetters = Optional.empty();
    private boolean untilEnd;
    private BooleanSupplier stopped = () -> false;

    public Loads(Path directory)
    {
        this.directory = directory;
        this.warehouse = Warehouse.inFolder(directory.resolve("warehouse"));
    }

    public Warehouse warehouse()
    {
        return warehouse;
    }

    /**
     * Lets loads create and alter their tables.
     */
    public Loads evolving()
    {
        Optional<Evolution> evolution = Optional.of(new Evolution(List.of(), List.of(), Map.of(), true));
        options = new LoadOptions(Conventions.DEFAULT, evolution, Optional.empty(), Optional.empty(), Duration.ZERO, false, Optional.empty(), false);
        return this;
    }

    public Loads withEventTime(String column)
    {
        options = new LoadOptions(
                Conventions.DEFAULT, options.evolution(), Optional.empty(), Optional.of(column), Duration.ZERO, false, Optional.empty(), false);
        return this;
    }

    public Loads stoppedWhen(BooleanSupplier condition)
    {
        stopped = condition;
        return this;
    }

    public Loads keepingDeadLetters()
    {
        deadLetters = Optional.of(directory.resolve("dead.jsonl"));
        return this;
    }

    public Loads untilEnd()
    {
        untilEnd = true;
        return this;
    }

    public void run(Source source)
            throws IOException
    {
        try (Monitor monitor = new Monitor(new PrintWriter(log), false); DeadLetters letters = new DeadLetters(deadLetters, monitor)) {
            source.run(new Context(warehouse.catalog(), options, Optional.empty(), Duration.ofHours(1), untilEnd, monitor, letters, stopped));
        }
    }

    public void file(Table table, Format format, String content)
            throws IOException
    {
        Path file = Files.writeString(Files.createTempFile(directory, "input", ""), content);
        run(new FileSource(table.name(), List.of(file), new InputFormat(Optional.of(format), Optional.empty())));
    }

    public List<String> deadLetters()
            throws IOException
    {
        return Files.readAllLines(deadLetters.orElseThrow());
    }

    public String log()
    {
        return log.toString();
    }

    /**
     * The number of rows that each tag has.
     */
    public static Map<String, Integer> tagSizes(Table table)
    {
        return Maps.toMap(table.tags().names(), name -> new TableRows(table).rows(new Version.AtTag(name)).size());
    }

    public static List<List<Object>> rows(Table table)
    {
        return new TableRows(table).rows();
    }
}
