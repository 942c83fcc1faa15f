package dev.tidemark.conformance.sql;

import dev.tidemark.cli.LocalServer;
import dev.tidemark.cli.Tidemark;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.ingest.Commands;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import static dev.tidemark.conformance.ingest.Commands.eventually;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * An unmodified Trino with the packaged plugin in its own class loader, which is what shows a fault of packaging.
 * It needs the package phase of the other modules, so run it with {@code verify}.
 */
@TestInstance(PER_CLASS)
final class TestRealServer
{
    private LocalServer server;
    private Instant then;

    @BeforeAll
    void start(@TempDir Path folder)
            throws IOException
    {
        Path warehouse = folder.resolve("a warehouse é");
        PaimonWarehouse paimon = new PaimonWarehouse(warehouse);
        PaimonTable stock = paimon.create("stock", "part STRING, units INT", "primary-key=part", "bucket=1", "file.format=orc", "manifest.compression=snappy")
                .commit(insert("bolt", 5));
        PaimonTable orders = paimon.create("orders", "id INT, part STRING", "primary-key=id", "bucket=2")
                .commit(insert(1, "nut"), insert(2, "bolt"))
                .commit(insert(1, "bolt"));
        then = Instant.ofEpochMilli(orders.load().snapshot(2).timeMillis());
        stock.commit(insert("bolt", 0));
        orders.alter(SchemaChange.addColumn("note", DataTypes.STRING())).commit(insert(3, "bolt", "late"));
        server = LocalServer.start(warehouse, 0, LocalServer.defaultConfiguration(), System.err::println);
    }

    @AfterAll
    void stop()
    {
        server.close();
    }

    @Test
    void testTimestampAsOf()
            throws SQLException
    {
        try (Connection connection = server.connect();
                PreparedStatement query = connection.prepareStatement("SELECT * FROM test.orders FOR TIMESTAMP AS OF ? ORDER BY id")) {
            query.setTimestamp(1, Timestamp.from(then));
            assertThat(rows(query.executeQuery())).containsExactly(row(1, "bolt"), row(2, "bolt"));
        }
    }

    @Test
    void testConnectionPinnedByUrl()
            throws SQLException
    {
        String board = "SELECT * FROM test.board ORDER BY id";
        try (Connection now = server.connect(); Statement statement = now.createStatement()) {
            statement.execute("CREATE VIEW test.board AS SELECT id, units FROM test.orders JOIN test.stock USING (part)");
            assertThat(rows(statement.executeQuery(board))).containsExactly(row(1, 0), row(2, 0), row(3, 0));
            assertThat(columns(now)).containsExactly("board.id", "board.units", "orders.id", "orders.part", "orders.note", "stock.part", "stock.units");
        }
        try (Connection past = DriverManager.getConnection(server.jdbcUrl() + "?user=planner&sessionProperties=paimon.as_of:" + then);
                Statement statement = past.createStatement()) {
            assertThat(rows(statement.executeQuery(board))).containsExactly(row(1, 5), row(2, 5));
            assertThat(columns(past)).containsExactly("board.id", "board.units", "orders.id", "orders.part", "stock.part", "stock.units");
            assertThatThrownBy(() -> statement.execute("DROP VIEW test.board")).hasMessageContaining("pinned");
        }
    }

    @Test
    void testCacheCountersAreServed()
            throws Exception
    {
        try (Connection connection = server.connect(); Statement statement = connection.createStatement()) {
            assertThat(rows(statement.executeQuery("SELECT part FROM test.stock"))).containsExactly(row("bolt"));
        }
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:%s/metrics".formatted(server.port())))
                .header("X-Trino-User", "planner")
                .build();
        try (HttpClient client = HttpClient.newHttpClient()) {
            assertThat(client.send(request, BodyHandlers.ofString()).body().lines().filter(line -> line.contains("paimon")))
                    .anyMatch(line -> line.matches("[^#].*MetadataBytes\\S* [1-9].*"));
        }
    }

    @Test
    void testSqlCommand()
    {
        StringWriter output = new StringWriter();
        CommandLine command = Tidemark.commandLine().setOut(new PrintWriter(output, true)).setErr(new PrintWriter(output, true));
        String port = "--port=" + server.port();

        assertThat(command.execute("sql", port, "SELECT name, nationkey FROM tpch.tiny.nation WHERE nationkey = 7")).isZero();
        assertThat(output.toString().lines()).containsExactly(" name    | nationkey", "---------+-----------", " GERMANY |         7", "(1 row)");
        assertThat(command.execute("sql", port, "SELECT * FROM test.nothing")).isOne();
        assertThat(command.execute("serve", port, "--warehouse=.")).isOne();
        assertThat(output.toString()).contains("Table 'paimon.test.nothing' does not exist", "Cannot listen on port");
    }

    @Test
    void testStoppedCommandCancelsItsQuery(@TempDir Path folder)
            throws Exception
    {
        String query = "SELECT count(*) FROM tpch.sf1000.lineitem";
        String states = "SELECT state FROM system.runtime.queries WHERE query = '%s'".formatted(query);
        Process client = Commands.start(List.of("sql", "--port=" + server.port(), query), folder.resolve("sql.log"));
        try (Connection connection = server.connect(); Statement statement = connection.createStatement()) {
            eventually(() -> assertThat(rows(statement.executeQuery(states))).containsExactly(row("RUNNING")));
            client.destroy();
            client.waitFor();
            eventually(() -> assertThat(rows(statement.executeQuery(states + " AND error_code = 'USER_CANCELED'"))).hasSize(1));
        }
        finally {
            client.destroyForcibly();
        }
    }

    @Tag("long")
    @Test
    void testBadCatalogFileIsNamed(@TempDir Path folder)
            throws IOException
    {
        Path file = Files.write(folder.resolve("typo.properties"), List.of("connector.name=paimon", "warehouse=" + folder, "paimon.red-only=true"));
        assertThatThrownBy(() -> LocalServer.startOnCatalog(file, 0, LocalServer.defaultConfiguration(), System.err::println).close())
                .hasMessageStartingWith("Trino did not start:\nInvalid catalog 'paimon': Configuration property 'paimon.red-only' was not used")
                .satisfies(failure -> assertThat(failure.getMessage()).hasLineCount(2));
    }

    private static List<String> columns(Connection connection)
            throws SQLException
    {
        return rows(connection.getMetaData().getColumns("paimon", "test", null, null)).stream().map(column -> column.get(2) + "." + column.get(3)).toList();
    }

    private static List<List<Object>> rows(ResultSet result)
            throws SQLException
    {
        try (result) {
            List<List<Object>> rows = new ArrayList<>();
            while (result.next()) {
                Object[] values = new Object[result.getMetaData().getColumnCount()];
                for (int column = 0; column < values.length; column++) {
                    values[column] = result.getObject(column + 1);
                }
                rows.add(row(values));
            }
            return rows;
        }
    }
}
