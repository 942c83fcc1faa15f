package dev.tidemark.conformance.deployment;

import dev.tidemark.conformance.kafka.LocalKafka;
import dev.tidemark.format.PaimonErrorCode;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.regex.Matcher.quoteReplacement;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs docs/operations.md as it is printed, from the archive in an empty folder, and the Python of docs/bi-tools.md on its server.
 * Only the folder, the ports and Kafka's address are replaced. The commands that need root have stand-ins, of which {@code systemctl} runs the service files.
 */
@Tag("interop")
final class TestOperationsManual
{
    private static final String STAND_INS =
            """
            useradd() { :; }
            chown() { :; }
            setting() { sed -n "s/^$2=//p" "$UNITS/$1.service" | tr -d '"' | sed "$REPLACEMENTS"; }
            systemctl() {
                local verb=$1 unit
                for unit in $(grep -o 'tidemark-[a-z]*' <<<"$*"); do
                    if [[ $verb == stop ]]; then
                        kill "$(<"$UNITS/$unit.pid")"
                        while grep -qs '^State:.[^Z]' "/proc/$(<"$UNITS/$unit.pid")/status"; do sleep 0.2; done
                        rm "$UNITS/$unit.pid"
                    else
                        (cd "$(setting "$unit" WorkingDirectory)"
                        export "$(setting "$unit" Environment | grep . || echo UNUSED=)"
                        $(setting "$unit" ExecStart) >"$UNITS/$unit.log" 2>&1 &
                        echo $! >"$UNITS/$unit.pid")
                    fi
                done
            }
            """;

    private final Map<String, String> replacements = new HashMap<>();
    private Path units;
    private Terminal terminal;

    @Test
    void testThePage(@TempDir Path temporary)
            throws Exception
    {
        Path site = Files.createDirectory(temporary.resolve("site"));
        units = Files.createDirectory(temporary.resolve("units"));
        Path archive = TestArchives.archive("tidemark-[0-9]*.tar.gz");
        Files.copy(archive, site.resolve(archive.getFileName()));
        for (String port : List.of("8443", "9400", "9401")) {
            replacements.put(port, String.valueOf(Processes.freePort()));
        }
        replacements.put("/srv/tidemark", site.toString());
        replacements.put("/etc/systemd/system", units.toString());
        String sed = "s/ 8443$/ %s/;t last;s/ 9400$/ %s/;t last;s/ 9401$/ %s/;:last;s#/srv/tidemark#%s#"
                .formatted(replacements.get("8443"), replacements.get("9400"), replacements.get("9401"), site);
        terminal = new Terminal(site, Map.of(
                "TIDEMARK_PASSWORD", "secret", "UNITS", units.toString(), "REPLACEMENTS", sed, "PATH", site + "/current/bin:" + System.getenv("PATH")));
        replacements.put("tidemark sql ", "tidemark sql --port %s ".formatted(replacements.get("8443")));

        List<String> blocks = blocks("operations.md", "sh");
        assertThat(blocks).hasSize(9);
        try (LocalKafka kafka = new LocalKafka(temporary.resolve("kafka")); KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of())) {
            replacements.put("localhost:9092", kafka.address());
            kafka.createTopic("orders", 1);
            assertThat(run(blocks.get(0))).contains("Tidemark ", "Trino ");
            run(blocks.get(1) + blocks.get(2) + blocks.get(3));
            awaitServer();
            assertThat(run(blocks.get(4))).containsPattern(" 1 .* plant.orders");

            Instant planned = Instant.now();
            send(producer, "{\"id\": 1, \"status\": \"running\"}", "1,running");
            Processes.await("the health", () -> shell(blocks.get(5)).out().contains("tidemark_table_live_rows{table=\"plant.orders\"}"));
            assertThat(run(blocks.get(5))).contains("tidemark_table_readable{table=\"plant.orders\"} 1.0", "tidemark_ingest_events_total", "starting");
            assertMetricsExist();

            run(blocks.get(6));
            // The restored load must read this one again
            send(producer, "{\"id\": 2, \"status\": \"done\"}", "1,running 2,done");
            run(blocks.get(7));
            awaitServer();
            Files.copy(archive, Files.createDirectory(site.resolve("next")).resolve(archive.getFileName()));
            run(blocks.get(8));
            awaitServer();
            assertThat(Files.readSymbolicLink(site.resolve("current")).toString()).startsWith("release-");
            send(producer, "{\"id\": 3, \"status\": \"new\"}", "1,running 2,done 3,new");

            replacements.put("2026-03-01T14:00+01:00", planned.toString());
            assertThat(run("tidemark sql --certificate etc/certificate.pem --user planner --as-of %s 'TABLE plant.orders'".formatted(planned)))
                    .contains("planned", "(1 row)");
            String python = replace(blocks("bi-tools.md", "python").getFirst());
            assertThat(new Terminal(site, Map.of("TIDEMARK_PASSWORD", "secret", "REQUESTS_CA_BUNDLE", "", "CURL_CA_BUNDLE", ""))
                    .run(System.getProperty("tidemark.python", "python3"), "-c", python)
                    .succeeded())
                    .matches("( +id +status\n0 +1 +planned\n){2}");

            run("systemctl stop tidemark-ingest tidemark-maintain tidemark-serve");
            for (String unit : List.of("serve", "ingest", "maintain")) {
                assertThat(units.resolve("tidemark-%s.log".formatted(unit))).content().doesNotContainIgnoringCase("warning");
            }
        }
        finally {
            try (Stream<Path> files = Files.list(units)) {
                for (Path pid : files.filter(file -> file.toString().endsWith(".pid")).toList()) {
                    ProcessHandle.of(Long.parseLong(Files.readString(pid).strip())).ifPresent(ProcessHandle::destroyForcibly);
                }
            }
        }
    }

    @Test
    void testEveryErrorCodeIsExplained()
            throws IOException
    {
        assertThat(page("operations.md")).contains(Stream.of(PaimonErrorCode.values()).map(code -> "`" + code + "`").toList());
    }

    private void assertMetricsExist()
            throws Exception
    {
        String served = run("curl -s http://127.0.0.1:9400/metrics http://127.0.0.1:9401/metrics");
        List<String> named = Pattern.compile("tidemark_(table|ingest|maintain)_\\w+").matcher(page("operations.md")).results().map(MatchResult::group).toList();
        // The archive has no size until its first commit has been archived
        assertThat(served).contains(named.stream().filter(name -> !name.contains("archive_size")).toList());
    }

    private void send(KafkaProducer<byte[], byte[]> producer, String event, String rows)
            throws Exception
    {
        producer.send(new ProducerRecord<>("orders", event.getBytes(UTF_8))).get();
        String query = "tidemark sql --certificate etc/certificate.pem --user planner --format csv 'TABLE plant.orders ORDER BY id' | tr -d '\"' | xargs";
        Processes.await(rows, () -> run(query).strip().equals("id,status " + rows));
    }

    private void awaitServer()
            throws Exception
    {
        Path log = units.resolve("tidemark-serve.log");
        Processes.await("the server", () -> {
            String output = Files.exists(log) ? Files.readString(log) : "";
            assertThat(output).doesNotContain("error: ");
            return output.contains("JDBC URL");
        });
    }

    private String run(String script)
            throws Exception
    {
        Terminal.Result result = shell(script);
        assertThat(result.log()).doesNotContain("WARNING");
        return result.succeeded();
    }

    private Terminal.Result shell(String script)
            throws Exception
    {
        return terminal.run("bash", "-e", "-o", "pipefail", "-c", STAND_INS + replace(script));
    }

    // In one pass, so that a port's replacement is not taken for another port
    private String replace(String text)
    {
        return Pattern.compile(String.join("|", replacements.keySet().stream().map(Pattern::quote).toList())).matcher(text)
                .replaceAll(match -> quoteReplacement(replacements.get(match.group())));
    }

    private static List<String> blocks(String name, String language)
            throws IOException
    {
        return Pattern.compile("(?ms)^```%s\n(.*?)^```".formatted(language)).matcher(page(name)).results().map(block -> block.group(1)).toList();
    }

    private static String page(String name)
            throws IOException
    {
        return Files.readString(Processes.ROOT.resolve("docs").resolve(name));
    }
}
