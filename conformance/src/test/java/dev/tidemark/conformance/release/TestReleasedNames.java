package dev.tidemark.conformance.release;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.tidemark.cli.LocalServer;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.deployment.Processes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static dev.tidemark.conformance.release.Installation.TODAY;
import static dev.tidemark.testing.Change.insert;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The names that programs use outside Java may only grow. {@code releases/<commit>.names} holds those of each release.
 */
@Tag("compatibility")
final class TestReleasedNames
{
    /**
     * Marks the lines that may only shrink: a new demand of an old command, procedure or function breaks its callers.
     */
    static final String REQUIRES = " requires ";

    // Set by bin/releases add
    private static final Optional<String> TO_RECORD = Optional.ofNullable(System.getProperty("tidemark.record-release"));
    private static final Map<String, String> FUNCTION_CALLS = Map.of(
            "table_diff", "TABLE(system.table_diff('test', 'orders', '1', '2'))",
            "table_changes", "TABLE(system.table_changes(schema_name => 'test', table_name => 'orders', incremental_between => '1,2'))");

    @TempDir
    private Path folder;

    static List<Installation> releases()
            throws IOException
    {
        return TO_RECORD.isPresent() ? List.of(Installation.release(TO_RECORD.get())) : Installation.releases();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void testListIsTheReleasesOwn(Installation release)
            throws Exception
    {
        Set<String> names = names(release, release);
        if (TO_RECORD.isPresent()) {
            Files.write(list(release), names);
        }
        assertThat(Sets.symmetricDifference(names, Set.copyOf(Files.readAllLines(list(release)))))
                .as("lines in which %s and the running release differ", list(release))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void testNamesOnlyGrow(Installation release)
            throws Exception
    {
        Set<String> released = new TreeSet<>(Files.readAllLines(list(release)));
        Set<String> today = names(TODAY, release);
        Stream<String> lost = Sets.difference(released, today).stream().filter(name -> !name.contains(REQUIRES)).map(name -> "lost: " + name);
        Stream<String> demanded = Sets.difference(today, released).stream()
                .filter(name -> name.contains(REQUIRES) && released.contains(name.substring(0, name.indexOf(REQUIRES))))
                .map(name -> "new: " + name);
        List<String> breaks = Stream.concat(lost, demanded).toList();
        assertThat(breaks).withFailMessage("These changes break programs written against %s:%n%s", release, String.join("\n", breaks)).isEmpty();
    }

    private static Path list(Installation release)
    {
        return Processes.ROOT.resolve("releases/%s.names".formatted(release.name()));
    }

    /**
     * @param release gives the server's configuration, and the manual whose words are tried as catalog properties
     */
    private Set<String> names(Installation installation, Installation release)
            throws Exception
    {
        Path warehouse = Files.createTempDirectory(folder, "warehouse");
        new PaimonWarehouse(warehouse).create("orders", "id INT, day INT, note STRING", "primary-key=id,day", "partition=day", "bucket=1")
                .commit(insert(1, 1, "new"), insert(2, 1, "new"))
                .commit(insert(1, 1, "done"))
                .load().createBranch("trial");

        Set<String> names = new TreeSet<>(installation.probe(NamesProbe.class, warehouse, release.home().resolve("docs")).lines().toList());
        try (Server server = new Server(installation, warehouse, release.home().resolve("etc"))) {
            for (String relation : Iterables.concat(List.of("test.orders"), FUNCTION_CALLS.values())) {
                String plan = server.rows("EXPLAIN ANALYZE VERBOSE SELECT * FROM " + relation).toString();
                Pattern.compile("'([a-z]\\w+)' = LongCount").matcher(plan).results().forEach(metric -> names.add("explain metric " + metric.group(1)));
            }
            for (Map.Entry<String, String> call : FUNCTION_CALLS.entrySet()) {
                names.addAll(columns(server, "function system." + call.getKey(), call.getValue()));
            }
            names.addAll(metrics("server", server.port(), "paimon"));
        }
        try (Child load = installation.start(Map.of(), "ingest", "--warehouse", warehouse, "--table", "test.orders", "--metrics", "127.0.0.1:0", "-")) {
            int port = Integer.parseInt(load.await("Metrics: http://127\\.0\\.0\\.1:(\\d+)/"));
            load.process().outputWriter(UTF_8).append("{\"id\": 3, \"day\": 1}\n").flush();
            Processes.await("the load's first commit", () -> fetchMetrics(port).lines().anyMatch(line -> line.matches("\\w*commits\\w*\\{.*} 1.*")));
            names.addAll(metrics("ingest", port, ""));
        }
        return names;
    }

    private static List<String> columns(Server server, String owner, String relation)
            throws SQLException
    {
        List<String> columns = new ArrayList<>();
        try (Connection connection = LocalServer.connect(server.port()); Statement statement = connection.createStatement()) {
            ResultSetMetaData result = statement.executeQuery("SELECT * FROM " + relation).getMetaData();
            for (int column = 1; column <= result.getColumnCount(); column++) {
                columns.add("%s: gives %s %s".formatted(owner, result.getColumnName(column), result.getColumnTypeName(column)));
            }
        }
        return columns;
    }

    /**
     * The type of each Prometheus metric whose line has the word, and the labels of each sample.
     */
    private static List<String> metrics(String process, int port, String word)
            throws Exception
    {
        List<String> names = new ArrayList<>();
        for (String line : fetchMetrics(port).lines().filter(line -> line.contains(word)).toList()) {
            if (line.startsWith("# TYPE ")) {
                names.add("%s metric %s".formatted(process, line.substring("# TYPE ".length())));
            }
            else if (!line.startsWith("#")) {
                String sample = "%s sample %s".formatted(process, line.split("[{ ]", 2)[0]);
                names.add(sample);
                Pattern.compile("(\\w+)=\"").matcher(line).results().forEach(label -> names.add(sample + ": label " + label.group(1)));
            }
        }
        return names;
    }

    private static String fetchMetrics(int port)
            throws Exception
    {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:%s/metrics".formatted(port)))
                .headers("X-Trino-User", "test", "Accept", "application/openmetrics-text")
                .build();
        try (HttpClient client = HttpClient.newHttpClient()) {
            return client.send(request, BodyHandlers.ofString()).body();
        }
    }
}
