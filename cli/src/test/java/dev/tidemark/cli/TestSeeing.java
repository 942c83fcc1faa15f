package dev.tidemark.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.format.schema.ViewMark;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;

import static org.assertj.core.api.Assertions.assertThat;

final class TestSeeing
{
    private final StringWriter log = new StringWriter();

    @Test
    void testVersionAndCompletion()
    {
        assertThat(run(0, "--version")).containsPattern("Tidemark \\d\\S+\nTrino \\d+\nJava \\d");
        assertThat(run(0, "completion")).contains("complete -F _complete_tidemark", "add-user", "--as-of");
    }

    @Test
    void testSchemaWithBrokenTable(@TempDir Path folder)
            throws IOException
    {
        NumberTable orders = new NumberTable(Warehouse.inFolder(folder), Clock.systemUTC()).create("id BIGINT, n BIGINT", "primary-key=id", "bucket=1");
        orders.write("1,1", "2,2");
        orders.write("1,3");
        orders.tag("a \"tag\"");
        orders.warehouse().create("plant.empty", "id INT");
        orders.warehouse().create("plant.broken", "id INT");
        Files.writeString(folder.resolve("plant.db/broken/schema/schema-0"), "{");

        assertThat(run(1, "inspect", "--warehouse", folder.toString(), "PLANT"))
                .containsPattern(" 0 +0B +0 +none .* plant.empty\n +Less than a day.*\n +2 .* plant.orders\n");
        assertThat(log.toString()).contains("Cannot inspect table plant.broken", "schema-0");

        List<JsonNode> tables = new ObjectMapper().readerFor(JsonNode.class)
                .<JsonNode>readValues(run(1, "inspect", "--json", "--warehouse", folder.toString(), "plant"))
                .readAll();
        assertThat(tables).map(table -> table.has("error")).containsExactly(true, false, false);
        assertThat(tables.get(1).get("last_commit_age_seconds").isNull()).isTrue();
        assertThat(List.of("/live_rows", "/stored_rows", "/buckets/0/levels/0/files", "/snapshots/1/kind", "/tags/0/name"))
                .map(path -> tables.getLast().at(path).asText())
                .containsExactly("2", "3", "2", "APPEND", "a \"tag\"");

        orders.warehouse().create("mill.size 2", "id INT");
        orders.warehouse().create("mill.view", "id INT", ViewMark.OPTION + "={}");
        assertThat(run(0, "inspect", "--warehouse", folder.toString(), "mill")).contains("ALTER TABLE mill.\"size 2\" SET").endsWith("mill.view\n");

        run(1, "inspect", "--warehouse", folder.toString(), "nothing");
        assertThat(log.toString()).contains("Schema nothing does not exist");
    }

    @Test
    void testProgressIsErasedOnTerminal()
            throws InterruptedException
    {
        CountDownLatch asked = new CountDownLatch(2);
        try (Progress _ = new Progress(new PrintWriter(log), () -> {
            asked.countDown();
            return "at \u0007work";
        }, true, Duration.ofMillis(1))) {
            asked.await();
        }
        assertThat(log.toString()).startsWith("\r\033[Kat ?work").endsWith("\r\033[K").doesNotContain("\n");
    }

    private String run(int status, String... arguments)
    {
        StringWriter out = new StringWriter();
        assertThat(Tidemark.commandLine().setOut(new PrintWriter(out)).setErr(new PrintWriter(log)).execute(arguments)).as(log::toString).isEqualTo(status);
        return out.toString();
    }
}
