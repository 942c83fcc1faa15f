package dev.tidemark.testing;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.memory.MemoryFileSystem;

import java.nio.file.Path;
import java.util.Optional;

/**
 * A catalog for one test, in a temporary folder or in memory. A name without a database is in {@link #DATABASE}.
 */
public record Warehouse(Storage storage, String location)
{
    public static final String DATABASE = "test";

    public static Warehouse inFolder(Path folder)
    {
        return new Warehouse(Storage.local(), folder.toString());
    }

    public static Warehouse inMemory()
    {
        return inMemory(new MemoryFileSystem());
    }

    public static Warehouse inMemory(TrinoFileSystem files)
    {
        return new Warehouse(uncached(files), "memory:///warehouse");
    }

    /**
     * A storage without a metadata cache, in which a file that is wrongly deleted is missed at once.
     */
    public static Storage uncached(TrinoFileSystem files)
    {
        return new Storage(files, Optional.empty(), new MetadataCache(0));
    }

    /**
     * The folder of a table that is on the local disk.
     */
    public static Path folder(Table table)
    {
        return Path.of("/", Storage.location(table.location()).path());
    }

    public Warehouse withCache(MetadataCache cache)
    {
        return new Warehouse(new Storage(storage.fileSystem(), Optional.empty(), cache), location);
    }

    public Catalog catalog()
    {
        return new FileSystemCatalog(storage, location);
    }

    /**
     * Creates a table, and its database if that is missing.
     * For example {@code create("orders", "id INT, day DATE, note STRING", "primary-key=id,day", "partition=day", "bucket=2")}.
     *
     * @see Definitions#schema
     */
    public Table create(String name, String columns, String... options)
    {
        TableName table = table(name).name();
        if (catalog().findDatabase(table.database()).isEmpty()) {
            catalog().createDatabase(table.database());
        }
        return catalog().createTable(table, Definitions.schema(columns, options));
    }

    /**
     * The table need not exist, and no file is read.
     */
    public Table table(String name)
    {
        int dot = name.indexOf('.');
        String database = dot < 0 ? DATABASE : name.substring(0, dot);
        String table = name.substring(dot + 1);
        return new Table(storage, new TableName(database, table), "%s/%s.db/%s".formatted(location, database, table));
    }
}
