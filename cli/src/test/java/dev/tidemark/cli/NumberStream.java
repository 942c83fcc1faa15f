package dev.tidemark.cli;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Origin;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.load.TableLoad;
import dev.tidemark.ingest.tail.Tail;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.ingest.watch.Monitor;
import dev.tidemark.reader.changes.Start;
import dev.tidemark.testing.Warehouse;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/**
 * A table of one column on any store, which is written as {@code ingest} writes and read as {@code tail} reads.
 */
record NumberStream(Catalog catalog)
{
    private static final TableName NAME = new TableName("plant", "numbers");

    static NumberStream create(Storage storage, String warehouse, String... options)
    {
        Warehouse tables = new Warehouse(storage, warehouse);
        tables.create(NAME.toString(), "n", options);
        return new NumberStream(tables.catalog());
    }

    static void commit(TableLoad load, long number)
    {
        load.accept(List.of(new Event.Insert(Origin.of(Dialect.PLAIN), Map.of("n", number))), 0, () -> {});
        load.commit("after " + number, TableLoad.NO_TIME);
    }

    Table table()
    {
        return catalog.findTable(NAME).orElseThrow();
    }

    TableLoad load(Optional<String> name)
    {
        return new TableLoad(catalog, NAME, LoadOptions.DEFAULT, name, TableLoad.Pace.BATCH, new Monitor(new PrintWriter(Writer.nullWriter()), false));
    }

    void commit(long number)
    {
        try (TableLoad load = load(Optional.empty())) {
            commit(load, number);
        }
    }

    List<Long> numbers()
    {
        return tail(Start.FULL, Optional.empty());
    }

    List<Long> tail(Start start, Optional<String> consumer)
    {
        StringWriter out = new StringWriter();
        new Tail(table(), start, consumer, Map.of(), true, OptionalLong.empty(), Long.MAX_VALUE, Conventions.DEFAULT).run(new PrintWriter(out), () -> false);
        return Pattern.compile("\"n\":(\\d+)").matcher(out.toString()).results().map(number -> Long.parseLong(number.group(1))).sorted().toList();
    }
}
