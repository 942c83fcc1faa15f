package dev.tidemark.conformance.release;

import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.ingest.load.LoadOptions;
import dev.tidemark.ingest.source.Context;
import dev.tidemark.ingest.source.FileSource;
import dev.tidemark.ingest.source.InputFormat;
import dev.tidemark.ingest.value.Conventions;
import dev.tidemark.ingest.watch.DeadLetters;
import dev.tidemark.ingest.watch.Monitor;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.LogManager;
import java.util.stream.Stream;

/**
 * Runs a named load of files on {@link DyingHdfs}, with the Tidemark on the class path.
 * Arguments: {@code die} or {@code resume}, a warehouse, and the files.
 * <p>
 * With {@code die}, the table {@code killed.at_<n>} gets the first file whole, and a load of all that dies at its write n, for every n.
 * With {@code resume}, each of those tables gets a load of all the files.
 */
final class LoadProbe
{
    static final String DATABASE = "killed";

    private static final LoadOptions CREATE_TABLE = new LoadOptions(
            Conventions.DEFAULT,
            Optional.of(new LoadOptions.Evolution(List.of(), List.of(), Map.of(), true)),
            Optional.empty(),
            Optional.empty(),
            Duration.ZERO,
            false,
            Optional.empty(),
            false);

    private LoadProbe() {}

    static void main(String[] arguments)
            throws IOException
    {
        LogManager.getLogManager().reset();
        String warehouse = DyingHdfs.AUTHORITY + arguments[1];
        List<Path> files = Stream.of(arguments).skip(2).map(Path::of).toList();
        Catalog healthy = new FileSystemCatalog(new DyingHdfs(Integer.MAX_VALUE).storage(), warehouse);
        if (arguments[0].equals("resume")) {
            for (String table : Storage.local().listDirectories("%s/%s.db".formatted(arguments[1], DATABASE))) {
                load(healthy, table, files);
            }
            return;
        }
        for (int writes = 0; ; writes++) {
            load(healthy, "at_" + writes, files.subList(0, 1));
            DyingHdfs store = new DyingHdfs(writes);
            try {
                load(new FileSystemCatalog(store.storage(), warehouse), "at_" + writes, files);
            }
            catch (RuntimeException e) {
                if (!store.isDead()) {
                    throw e;
                }
            }
            if (!store.isDead()) {
                return;
            }
        }
    }

    private static void load(Catalog catalog, String table, List<Path> files)
            throws IOException
    {
        try (Monitor monitor = new Monitor(new PrintWriter(Writer.nullWriter()), false); DeadLetters deadLetters = new DeadLetters(Optional.empty(), monitor)) {
            new FileSource(new TableName(DATABASE, table), files, new InputFormat(Optional.empty(), Optional.empty()))
                    .run(new Context(catalog, CREATE_TABLE, Optional.of("daily"), Duration.ofSeconds(1), true, monitor, deadLetters, () -> false));
        }
    }
}
