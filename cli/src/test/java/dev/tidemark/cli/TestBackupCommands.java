package dev.tidemark.cli;

import dev.tidemark.format.Table;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.NumberTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

final class TestBackupCommands
{
    @TempDir
    Path folder;

    @Test
    void testBackupAndCheck()
    {
        Path lake = folder.resolve("lake");
        Path copies = folder.resolve("copies");
        NumberTable orders = new NumberTable(Warehouse.inFolder(lake), new ManualClock()).create("k");
        orders.write("1");
        orders.tag("audit");
        assertThat(run(1, "backup", "--warehouse", lake, "--to", copies, "plant.absent", "plant"))
                .contains("error: Table plant.absent does not exist", "plant.orders: copied up to snapshot 1 of 2026-03-01T00:00:00Z. Sent 7 files");
        assertThat(run(0, "backup", "--warehouse", lake, "--to", copies, "--table", "plant.orders")).contains("Sent 0 files, 0B; deleted 0 unused files");
        assertThat(run(0, "check", "--warehouse", copies, "plant")).containsPattern("plant.orders: ok. Read 7 files, [\\d.]+kB, for 2 versions");

        Table copy = Warehouse.inFolder(copies).table("plant.orders");
        String data = copy.storage().listFiles(copy.location() + "/bucket-0").getFirst().location().toString();
        copy.storage().delete(data);
        assertThat(run(1, "check", "--warehouse", copies, "plant.orders"))
                .contains("plant.orders: missing " + data + "\n    Needed by snapshot 1, tag 'audit'\nplant.orders: 1 bad file. ");

        // The catalog no longer takes it for a table
        orders.storage().delete(orders.table().schemas().path(0));
        assertThat(run(1, "check", "--warehouse", lake, "plant")).contains("missing " + orders.table().schemas().path(0), "1 bad file");
        assertThat(run(1, "backup", "--warehouse", lake, "--to", copies, "plant")).contains("which is damaged", "schema-0 is missing");
    }

    @Test
    void testBadArguments()
            throws IOException
    {
        Path link = Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("lake")));
        assertThat(run(1, "backup", "--warehouse", link, "--to", folder.resolve("lake/copies"), "plant")).contains("neither may lie in the other");
        assertThat(run(1, "backup", "--warehouse", link, "--to", "s3://bucket/copies", "plant")).contains("pass --to-catalog");
        assertThat(run(1, "backup", "--warehouse", link, "plant")).contains("Give either --to DIR or --to-catalog FILE");
        assertThat(run(1, "backup", "--warehouse", link, "--to", folder.resolve("copies"), "plant")).contains("Schema plant does not exist");
        assertThat(run(1, "check", "--warehouse", link)).contains("Name at least one table");
        assertThat(run(1, "check", "--warehouse", link, "plant.")).contains("must be DB.TABLE or DB");
        assertThat(folder.resolve("copies")).doesNotExist();
    }

    private static String run(int status, Object... arguments)
    {
        StringWriter text = new StringWriter();
        PrintWriter output = new PrintWriter(text);
        assertThat(Tidemark.commandLine().setOut(output).setErr(output).execute(Stream.of(arguments).map(Object::toString).toArray(String[]::new)))
                .as(text::toString)
                .isEqualTo(status);
        return text.toString();
    }
}
