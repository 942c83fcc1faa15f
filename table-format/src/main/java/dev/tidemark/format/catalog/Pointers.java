package dev.tidemark.format.catalog;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;

/**
 * The tables of one database of a {@link FileSystemCatalog} that lie elsewhere. Each is a file {@code .pointers/table-<name>} with the
 * table's location. Paimon passes over that folder, since it has no schema.
 */
record Pointers(Storage storage, String database, String databaseLocation)
{
    static final String FOLDER = ".pointers";

    private static final Logger log = Logger.get(Pointers.class);
    private static final String PREFIX = "table-";
    private static final String LOCATION = "location";

    Set<String> names()
    {
        return storage.listByPrefix(databaseLocation + "/" + FOLDER, PREFIX).keySet();
    }

    Optional<Table> find(String name)
    {
        return storage.readIfExists(path(name), bytes -> new Table(storage, new TableName(database, name), JsonObject.parse(bytes).text(LOCATION)));
    }

    /**
     * Leaves out a damaged pointer. Whoever opens that table gets the error.
     */
    List<Table> tables()
    {
        List<Table> tables = new ArrayList<>();
        for (String name : names()) {
            try {
                find(name).ifPresent(tables::add);
            }
            catch (TrinoException e) {
                if (!e.getErrorCode().equals(PAIMON_BAD_METADATA.toErrorCode())) {
                    throw e;
                }
                log.warn("Left table %s.%s out of a listing: %s", database, name, e.getMessage());
            }
        }
        return tables;
    }

    /**
     * @return false if the name is taken
     */
    boolean create(String name, String location)
    {
        return storage.createIfAbsent(path(name), JsonObject.toBytes(JsonObject.newNode().put(LOCATION, location)));
    }

    void delete(String name)
    {
        storage.delete(path(name));
    }

    private String path(String name)
    {
        return databaseLocation + "/" + FOLDER + "/" + PREFIX + name;
    }
}
