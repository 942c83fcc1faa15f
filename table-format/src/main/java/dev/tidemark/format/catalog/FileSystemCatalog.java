package dev.tidemark.format.catalog;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.CatalogFolders.Claim;
import dev.tidemark.format.catalog.CatalogFolders.Kind;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.io.StoredNames;
import dev.tidemark.format.schema.TableSchema;
import io.trino.spi.TrinoException;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.io.FileNames.checkName;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;
import static io.trino.spi.StandardErrorCode.SCHEMA_ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_EMPTY;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_FOUND;
import static io.trino.spi.StandardErrorCode.TABLE_ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.TABLE_NOT_FOUND;
import static java.util.Objects.requireNonNull;

/**
 * Paimon's default catalog: a database is a folder {@code <name>.db} of the warehouse, and a table is a folder in it that
 * has a schema file. Views are files, in a folder that Paimon ignores since it has no schema.
 * A table that lies elsewhere has a pointer in another such folder. If Paimon, which does not see those, gives the name to a folder, the folder wins.
 */
@Api
public final class FileSystemCatalog
        implements Catalog
{
    private static final String DATABASE_SUFFIX = ".db";

    private final Storage storage;
    private final String warehouse;

    public FileSystemCatalog(Storage storage, String warehouse)
    {
        this.storage = requireNonNull(storage, "storage is null");
        String location = Storage.location(warehouse.endsWith("/") ? warehouse : warehouse + "/").toString();
        this.warehouse = location.replaceFirst("(?<=[^/:])/+$", "/");
    }

    /**
     * Refuses a name that Paimon would take for a system table or a branch, or that is not one folder.
     */
    public static void checkTableName(String name)
    {
        checkName("table", name);
        if (name.contains("$") || name.equalsIgnoreCase(ViewFiles.FOLDER) || name.equalsIgnoreCase(Pointers.FOLDER)) {
            throw error(INVALID_ARGUMENTS, "Invalid table name '%s': '$' and the names '%s' and '%s' are reserved", name, ViewFiles.FOLDER, Pointers.FOLDER);
        }
    }

    @Override
    public List<String> listDatabases()
    {
        return storage.listDirectories(warehouse).stream()
                .filter(name -> name.endsWith(DATABASE_SUFFIX))
                .map(name -> name.substring(0, name.length() - DATABASE_SUFFIX.length()))
                .filter(FileNames::isValid)
                .collect(toImmutableList());
    }

    @Override
    public Optional<String> findDatabase(String name)
    {
        return StoredNames.resolve("schema", name, listDatabases());
    }

    @Override
    public void createDatabase(String name)
    {
        checkNewDatabase(name);
        String location = databaseLocation(name);
        storage.createDirectory(location);
        if (!storage.directoryExists(location)) {
            // An object store has no empty folders
            storage.overwrite(location + "/.database", new byte[0]);
        }
    }

    @Override
    public void dropDatabase(String name, boolean cascade)
    {
        String database = getDatabase(name);
        if (!cascade && !(listTables(database).isEmpty() && listViews(database).isEmpty())) {
            throw error(SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'", name);
        }
        Pointers pointers = pointers(database);
        List<Table> placed = pointers.tables();
        Set<String> dropped = placed.stream().map(table -> storage.identity(table.location())).collect(toImmutableSet());
        checkOwnsFolders("drop", database, folder -> dropped.contains(storage.identity(folder.location())));
        placed.forEach(table -> pointers.delete(table.name().table()));
        PlacedTables.delete(this, placed);
        storage.deleteDirectory(databaseLocation(database));
    }

    @Override
    public void renameDatabase(String source, String target)
    {
        String location = databaseLocation(getDatabase(source));
        checkNewDatabase(target);
        if (!Storage.renamesDirectories(location)) {
            throw unsupported("Cannot rename schema '%s': its name is its folder, and this store cannot rename a folder in one step", source);
        }
        checkOwnsFolders("rename", getDatabase(source), _ -> false);
        storage.renameDirectory(location, databaseLocation(target));
    }

    @Override
    public List<TableName> listTables(String database)
    {
        return tables(database).stream().map(Table::name).collect(toImmutableList());
    }

    @Override
    public List<Table> tables(String database)
    {
        Map<TableName, Table> tables = new LinkedHashMap<>();
        findDatabase(database).map(this::claims).orElse(List.of()).stream()
                .filter(claim -> claim.kind() == Kind.PAIMON)
                .forEach(claim -> tables.putIfAbsent(claim.table().name(), claim.table()));
        return ImmutableList.copyOf(tables.values());
    }

    @Override
    public Optional<Table> findTable(TableName name)
    {
        return findEntry(name).map(Entry::table);
    }

    private Optional<Entry> findEntry(TableName name)
    {
        if (!FileNames.isValid(name.database()) || !FileNames.isValid(name.table())) {
            return Optional.empty();
        }
        Table exact = table(name.database(), name.table());
        if (FolderState.of(exact) == FolderState.TABLE) {
            return Optional.of(new Entry(exact, false));
        }
        return findDatabase(name.database()).flatMap(database -> {
            List<String> folders = folders(database);
            Set<String> inPlace = folders.stream()
                    .filter(folder -> StoredNames.resolve("table", name.table(), List.of(folder)).isPresent())
                    .filter(folder -> FolderState.of(table(database, folder)) == FolderState.TABLE)
                    .collect(toImmutableSet());
            Set<String> placed = folders.contains(Pointers.FOLDER) ? pointers(database).names() : Set.of();
            return StoredNames.resolve("table", name.table(), Sets.union(inPlace, placed)).flatMap(stored -> inPlace.contains(stored)
                    ? Optional.of(new Entry(table(database, stored), false))
                    : pointers(database).find(stored).map(table -> new Entry(table, true)));
        });
    }

    @Override
    public Storage storage(TableName name, String location)
    {
        return storage;
    }

    @Override
    public Optional<Table> plannedTable(TableName name)
    {
        checkTableName(name.table());
        return Optional.of(table(getDatabase(name.database()), name.table()));
    }

    @Override
    public Table createTable(TableName name, TableSchema schema)
    {
        Table table = plannedTable(name).orElseThrow();
        checkFree(name);
        if (FolderState.of(table) == FolderState.UNREGISTERED) {
            String advice = "Choose another name or location, or bring that table back with register_table";
            throw error(ALREADY_EXISTS, "Cannot create table '%s': %s holds a table that was unregistered. %s", name, table.location(), advice);
        }
        if (!table.snapshots().ids().isEmpty()) {
            throw error(
                    ALREADY_EXISTS,
                    "Cannot create table '%s': %s holds snapshots of a table that was not dropped completely. Delete that folder",
                    name,
                    table.location());
        }
        if (!table.schemas().create(schema)) {
            throw alreadyExists(name);
        }
        return table;
    }

    @Override
    public void dropTable(TableName name)
    {
        Entry entry = getEntry(name);
        Table table = entry.table();
        if (entry.isPointer()) {
            pointers(table.name().database()).delete(table.name().table());
            PlacedTables.delete(this, List.of(table));
            return;
        }
        // If this is cut short, what remains must not be a table that has silently lost rows
        storage.deleteDirectory(table.location() + "/schema");
        storage.deleteDirectory(table.location());
    }

    @Override
    public void renameTable(TableName source, TableName target)
    {
        Entry entry = getEntry(source);
        Table table = entry.table();
        Table renamed = plannedTable(target).orElseThrow();
        checkFree(target);
        if (entry.isPointer()) {
            createPointer(renamed.name(), table.location());
            pointers(table.name().database()).delete(table.name().table());
            return;
        }
        if (!Storage.renamesDirectories(table.location())) {
            throw unsupported("Cannot rename table '%s': its name is its folder, and this store cannot rename a folder in one step", source);
        }
        if (storage.directoryExists(renamed.location())) {
            throw error(ALREADY_EXISTS, "Cannot rename table '%s': the folder %s exists", source, renamed.location());
        }
        storage.renameDirectory(table.location(), renamed.location());
    }

    @Internal
    @Override
    public Table tableAt(TableName name, String location)
    {
        return new Table(storage, plannedTable(name).orElseThrow().name(), location);
    }

    @Internal
    @Override
    public Table registerTable(TableName name, String location)
    {
        Table inPlace = plannedTable(name).orElseThrow();
        checkFree(name);
        if (storage.identity(location).equals(storage.identity(inPlace.location()))) {
            storage.delete(FolderState.markOf(inPlace));
            return inPlace;
        }
        createPointer(inPlace.name(), location);
        return new Table(storage, inPlace.name(), location);
    }

    @Internal
    @Override
    public void unregisterTable(TableName name)
    {
        Entry entry = getEntry(name);
        if (entry.isPointer()) {
            pointers(entry.table().name().database()).delete(entry.table().name().table());
        }
        else {
            storage.createIfAbsent(FolderState.markOf(entry.table()), new byte[0]);
        }
    }

    @Internal
    @Override
    public boolean liesElsewhere(TableName name, String location)
    {
        return !location.startsWith(warehouse) && !storage.identity(location).startsWith(storage.identity(warehouse));
    }

    @Internal
    @Override
    public CatalogFolders folders()
    {
        List<String> databases = listDatabases();
        List<Claim> claims = databases.stream().map(this::claims).flatMap(List::stream).toList();
        return new CatalogFolders(storage, Optional.of(warehouse), databases.stream().map(this::databaseLocation).toList(), claims);
    }

    @Override
    public List<TableName> listViews(String database)
    {
        return findDatabase(database).stream()
                .flatMap(stored -> views(stored).names().stream().map(view -> new TableName(stored, view)))
                .collect(toImmutableList());
    }

    @Override
    public Optional<View> findView(TableName name)
    {
        return findDatabase(name.database()).flatMap(database -> views(database).find(name.table()));
    }

    @Override
    public void createView(TableName name, View view, boolean replace)
    {
        checkTableName(name.table());
        String database = getDatabase(name.database());
        if (findTable(name).isPresent()) {
            throw alreadyExists(name);
        }
        if (!views(database).create(name.table(), view, replace)) {
            throw error(ALREADY_EXISTS, "View '%s' already exists", name);
        }
    }

    @Override
    public void dropView(TableName name)
    {
        storage.delete(findViewPath(name).orElseThrow(() -> error(TABLE_NOT_FOUND, "View '%s' does not exist", name)));
    }

    // The folders come first, since one hides a pointer of its name
    private List<Claim> claims(String database)
    {
        List<String> folders = folders(database);
        List<Claim> claims = new ArrayList<>();
        for (String folder : folders) {
            Table table = table(database, folder);
            FolderState state = FolderState.forListing(table);
            if (state != FolderState.NO_TABLE) {
                claims.add(new Claim(state == FolderState.TABLE ? Kind.PAIMON : Kind.UNREGISTERED, table));
            }
        }
        if (folders.contains(Pointers.FOLDER)) {
            pointers(database).tables().forEach(table -> claims.add(new Claim(Kind.PAIMON, table)));
        }
        return claims;
    }

    // An unregistered table is no longer the schema's to delete or move, and a pointer of any catalog may lead to it
    private void checkOwnsFolders(String action, String database, Predicate<Table> exempt)
    {
        for (Claim claim : claims(database)) {
            if (claim.kind() == Kind.UNREGISTERED && !exempt.test(claim.table())) {
                String advice = "Move that folder away, or register it under its former name '%s'".formatted(claim.table().name());
                throw error(SCHEMA_NOT_EMPTY, "Cannot %s schema '%s': it holds the unregistered table %s. %s", action, database, claim.folder(), advice);
            }
        }
    }

    private void createPointer(TableName name, String location)
    {
        if (!pointers(name.database()).create(name.table(), location)) {
            throw alreadyExists(name);
        }
    }

    private Pointers pointers(String database)
    {
        return new Pointers(storage, database, databaseLocation(database));
    }

    private void checkNewDatabase(String name)
    {
        checkName("schema", name);
        if (name.equalsIgnoreCase("sys")) {
            throw new TrinoException(INVALID_ARGUMENTS, "Invalid schema name 'sys': Paimon reserves it");
        }
        if (findDatabase(name).isPresent()) {
            throw error(SCHEMA_ALREADY_EXISTS, "Schema '%s' already exists", name);
        }
    }

    private void checkFree(TableName name)
    {
        if (findTable(name).isPresent() || findViewPath(name).isPresent()) {
            throw alreadyExists(name);
        }
    }

    private Optional<String> findViewPath(TableName name)
    {
        return findDatabase(name.database()).flatMap(database -> views(database).findPath(name.table()));
    }

    private ViewFiles views(String database)
    {
        return new ViewFiles(storage, databaseLocation(database));
    }

    private List<String> folders(String database)
    {
        return storage.listDirectories(databaseLocation(database)).stream().filter(FileNames::isValid).toList();
    }

    private String getDatabase(String name)
    {
        return findDatabase(name).orElseThrow(() -> error(SCHEMA_NOT_FOUND, "Schema %s not found", name));
    }

    private Entry getEntry(TableName name)
    {
        return findEntry(name).orElseThrow(() -> error(TABLE_NOT_FOUND, "Table '%s' does not exist", name));
    }

    private Table table(String database, String name)
    {
        return new Table(storage, new TableName(database, name), databaseLocation(database) + "/" + name);
    }

    private String databaseLocation(String database)
    {
        return warehouse + database + DATABASE_SUFFIX;
    }

    private static TrinoException alreadyExists(TableName name)
    {
        return error(TABLE_ALREADY_EXISTS, "Table '%s' already exists", name);
    }

    private record Entry(Table table, boolean isPointer) {}
}
