package dev.tidemark.conformance.deployment;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static dev.tidemark.conformance.deployment.TestBackupStores.run;
import static dev.tidemark.testing.Change.insert;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("interop")
final class TestBackupToHive
{
    @Test
    void testMetastoreAsTargetAndSource(@TempDir Path folder)
            throws IOException
    {
        PaimonTable table = new PaimonWarehouse(folder.resolve("lake")).create("t", "id INT, name STRING", "primary-key=id", "bucket=1").commit(insert(1, "a"));
        try (Neighbour hive = new Neighbour("Hive", folder, folder.toString())) {
            Path catalog = Files.write(folder.resolve("hive.properties"), List.of(
                    "metastore=hive",
                    "hive.metastore.thrift.client.read-timeout=2m",
                    "uri=" + hive.address(),
                    "warehouse=file://" + folder.resolve("warehouse")));
            Object[] backup = {"backup", "--warehouse", table.warehouse().root(), "--to-catalog", catalog, "test"};
            run(backup);
            assertThat(hive.run("read test.t")).containsExactly("1 a");

            table.alter(SchemaChange.addColumn("weight", DataTypes.INT())).commit(insert(2, "b", 7));
            run(backup);
            assertThat(hive.run("columns test.t")).containsExactly("id int", "name string", "weight int");
            assertThat(run("check", "--catalog", catalog, "test")).contains("test.t: ok");

            run("backup", "--catalog", catalog, "--to", folder.resolve("restored"), "test");
            new PaimonWarehouse(folder.resolve("restored")).table("t").assertRows(table.rows());
        }
    }
}
