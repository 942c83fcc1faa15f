package dev.tidemark.format.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.io.StoredNames;

import java.util.Optional;
import java.util.Set;

/**
 * The views of one database of a {@link FileSystemCatalog}. Each is a file {@code .views/view-<name>} with its query as JSON.
 */
record ViewFiles(Storage storage, String databaseLocation)
{
    static final String FOLDER = ".views";

    private static final String PREFIX = "view-";

    Set<String> names()
    {
        return storage.listByPrefix(databaseLocation + "/" + FOLDER, PREFIX).keySet();
    }

    Optional<String> findPath(String name)
    {
        return StoredNames.resolve("view", name, names()).map(this::path);
    }

    Optional<View> find(String name)
    {
        return findPath(name).flatMap(path -> storage.readOverwritten(path, bytes -> {
            JsonObject json = JsonObject.parse(bytes);
            return new View(json.text("sql"), json.findText("comment"), json.textMap("properties"));
        }));
    }

    /**
     * @return false if the view exists, and is not to be replaced
     */
    boolean create(String name, View view, boolean replace)
    {
        ObjectNode json = JsonObject.newNode().put("sql", view.sql());
        view.comment().ifPresent(comment -> json.put("comment", comment));
        view.properties().forEach(json.putObject("properties")::put);
        Optional<String> existing = findPath(name);
        if (replace) {
            storage.overwrite(existing.orElseGet(() -> path(name)), JsonObject.toBytes(json));
            return true;
        }
        return existing.isEmpty() && storage.createIfAbsent(path(name), JsonObject.toBytes(json));
    }

    private String path(String name)
    {
        return databaseLocation + "/" + FOLDER + "/" + PREFIX + name;
    }
}
