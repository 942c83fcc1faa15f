package dev.tidemark.format.catalog;

import dev.tidemark.format.Table;
import io.trino.spi.TrinoException;

import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a folder of a database of a {@link FileSystemCatalog} is. The folder is the table's name, so a table that is unregistered there
 * gets a mark. That lies among its schemas: one listing shows both, and the mark goes with the table if Paimon drops or renames it.
 */
enum FolderState
{
    NO_TABLE,
    TABLE,
    UNREGISTERED;

    private static final String MARK = "unregistered";
    private static final Pattern SCHEMA = Pattern.compile("schema-\\d+");

    static FolderState of(Table folder)
    {
        Set<String> files = folder.storage().listByPrefix(folder.location() + "/schema", "").keySet();
        if (files.contains(MARK)) {
            return UNREGISTERED;
        }
        return files.stream().anyMatch(SCHEMA.asMatchPredicate()) ? TABLE : NO_TABLE;
    }

    /**
     * A folder that cannot be looked into may well be a table; whoever opens it gets the error.
     */
    static FolderState forListing(Table folder)
    {
        try {
            return of(folder);
        }
        catch (TrinoException _) {
            return TABLE;
        }
    }

    static String markOf(Table folder)
    {
        return folder.location() + "/schema/" + MARK;
    }
}
