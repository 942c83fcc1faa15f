package dev.tidemark.format.catalog;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.Warehouse;
import io.trino.filesystem.memory.MemoryFileSystem;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestFileSystemCatalog
{
    private static final TableSchema SCHEMA = Definitions.schema("Id STRING");
    private static final TableName ORDERS = new TableName("Plant", "Orders");

    @TempDir
    Path directory;

    private Catalog catalog;

    @BeforeEach
    void createTable()
    {
        catalog = new FileSystemCatalog(Storage.local(), directory + "/warehouse//");
        catalog.createDatabase("Plant");
        catalog.createTable(new TableName("plant", "Orders"), SCHEMA);
    }

    @Test
    void testNamesAreFoundInAnyCaseAndKeepTheirOwn()
            throws IOException
    {
        Files.createDirectories(directory.resolve("warehouse/Plant.db/stray/schema"));
        assertThat(catalog.listTables("PLANT")).containsExactly(ORDERS);
        assertThat(catalog.findTable(new TableName("plant", "orders")).map(Table::name)).hasValue(ORDERS);
        assertThatThrownBy(() -> catalog.createTable(new TableName("plant", "orders"), SCHEMA)).hasMessageContaining("already exists");
        assertThatThrownBy(() -> catalog.createDatabase("plant")).hasMessageContaining("already exists");

        new Table(Storage.local(), ORDERS, directory + "/warehouse/Plant.db/ORDERS").schemas().create(SCHEMA);
        assertThatThrownBy(() -> catalog.findTable(new TableName("plant", "orders"))).hasMessageContaining("ambiguous");
    }

    @Test
    void testNoNameLeavesTheWarehouse()
    {
        new Table(Storage.local(), ORDERS, directory + "/outside.db/secret").schemas().create(SCHEMA);
        assertThat(catalog.findTable(new TableName("../outside", "secret"))).isEmpty();
        for (String name : List.of("../../outside.db/secret", "..", ".", "", " ", "a\\b", "a\0b", "x".repeat(300))) {
            TableName table = new TableName("plant", name);
            assertThat(catalog.findTable(table)).isEmpty();
            assertThatThrownBy(() -> catalog.createDatabase(name)).hasMessageContaining("Invalid schema name");
            assertThatThrownBy(() -> catalog.createTable(table, SCHEMA)).hasMessageContaining("Invalid table name");
            assertThatThrownBy(() -> catalog.renameTable(ORDERS, table)).hasMessageContaining("Invalid table name");
            assertThatThrownBy(() -> catalog.dropTable(table)).hasMessageContaining("does not exist");
        }
    }

    @Test
    void testViewsShareTheNamesOfTablesButAreNone()
    {
        TableName board = new TableName("Plant", "Board");
        View view = new View("SELECT 1", Optional.of("late orders"), Map.of("owner", "planner"));
        catalog.createView(board, new View("SELECT 0", Optional.empty(), Map.of()), false);
        assertThatThrownBy(() -> catalog.createView(new TableName("plant", "board"), view, false)).hasMessageContaining("already exists");
        catalog.createView(new TableName("plant", "board"), view, true);
        assertThat(catalog.listViews("plant")).containsExactly(board);
        assertThat(catalog.findView(board)).hasValue(view);
        assertThat(catalog.listTables("plant")).containsExactly(ORDERS);
        assertThatThrownBy(() -> catalog.createTable(board, SCHEMA)).hasMessageContaining("already exists");
        assertThatThrownBy(() -> catalog.createView(ORDERS, view, true)).hasMessageContaining("already exists");

        catalog.dropTable(ORDERS);
        assertThatThrownBy(() -> catalog.dropDatabase("plant", false)).hasMessageContaining("non-empty");
        catalog.dropView(board);
        catalog.dropDatabase("plant", false);
        assertThat(catalog.listDatabases()).isEmpty();
    }

    @Test
    void testRenameNeedsAStoreWithFolders()
    {
        catalog.renameTable(ORDERS, new TableName("plant", "jobs"));
        catalog.renameDatabase("plant", "works");
        assertThat(catalog.listTables("works")).containsExactly(new TableName("works", "jobs"));

        Catalog objects = new FileSystemCatalog(Warehouse.uncached(new MemoryFileSystem()), "memory:///");
        objects.createDatabase("Plant");
        assertThat(objects.listDatabases()).containsExactly("Plant");
        objects.createTable(ORDERS, SCHEMA);
        assertThatThrownBy(() -> objects.renameTable(ORDERS, new TableName("plant", "jobs"))).hasMessageContaining("cannot rename a folder");
    }
}
