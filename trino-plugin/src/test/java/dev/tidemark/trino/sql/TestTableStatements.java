package dev.tidemark.trino.sql;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestTableStatements
{
    @Test
    void testInvalidDefinitions()
    {
        Map.of(
                        "bucket = 'many'", "bucket",
                        "merge_engine = 'newest'", "partial-update",
                        "primary_key = ARRAY['nothing']", "nothing",
                        "bucket = '2'", "bucket-key",
                        "primary_key = ARRAY['k'], sequence_field = 'nothing'", "nothing",
                        "bucket = '-1', extra_properties = MAP(ARRAY['bucket'], ARRAY['-1'])", "both")
                .forEach((properties, reason) -> SQL.fails("CREATE TABLE invalid (k integer, v integer) WITH (%s)", properties).hasMessageContaining(reason));
        SQL.fails("CREATE TABLE invalid (k integer, v integer WITH (aggregate_function = 'sum')) WITH (primary_key = ARRAY['k'])")
                .hasMessageContaining("needs merge_engine");
        SQL.fails("CREATE TABLE invalid (k integer) WITH (file_compression = 'bogus')").hasMessageContaining("must be a compression");
        SQL.fails("CREATE TABLE invalid (k time(6))").hasMessageContaining("at most 3");
        SQL.fails("CREATE TABLE \"../outside\" (k integer)").hasMessageContaining("Invalid table name");
        SQL.fails("CREATE SCHEMA \"../outside\"").hasMessageContaining("Invalid schema name");
        assertThat(Sql.ROOT.resolve("test.db/invalid")).doesNotExist();
    }

    @Test
    void testSumBeyondItsPrecisionIsStoredWhole()
    {
        for (String format : List.of("parquet", "orc", "avro")) {
            String table = "wide_sum_" + format;
            SQL.run("CREATE TABLE %s (k integer, v decimal(3, 1) WITH (aggregate_function = 'sum')) "
                    + "WITH (primary_key = ARRAY['k'], merge_engine = 'aggregation', file_format = '%s')", table, format);
            SQL.run("INSERT INTO %s VALUES (1, 99.0), (1, 15.3)", table);
            assertThat(SQL.value("SELECT record_count FROM \"%s$files\"", table)).isEqualTo(1L);
            SQL.run("INSERT INTO %s VALUES (1, -90.0)", table);
            assertThat(SQL.value("SELECT CAST(v AS varchar) FROM %s", table)).as(format).isEqualTo("24.3");
        }
    }

    @Test
    void testUnreadableTableCanBeMendedOrDropped()
            throws IOException
    {
        WrittenTable table = Sql.create("unreadable", "k INT").with(insert(1));
        TableSchema first = table.schema();
        table.table().schemas().create(first.withOptions(first.options().with("query-auth.enabled", "true")).withVersion(1, 0));
        SQL.fails("SELECT * FROM unreadable").hasMessageContaining("query-auth.enabled");
        SQL.fails("INSERT INTO unreadable VALUES 2").hasMessageContaining("query-auth.enabled");
        SQL.run("ALTER TABLE unreadable SET PROPERTIES query_auth_enabled = DEFAULT");
        assertThat(SQL.rows("SELECT * FROM unreadable")).containsExactly(row(1));

        Path location = Warehouse.folder(table.table());
        Files.writeString(location.resolve("snapshot/snapshot-1"), "{");
        SQL.fails("SELECT * FROM unreadable").hasMessageContaining("snapshot-1");
        SQL.run("DROP TABLE unreadable");
        assertThat(location).doesNotExist();
    }

    @Test
    void testReplacementKeepsHistoryOptions()
    {
        SQL.run("CREATE TABLE kept WITH (snapshot_time_retained = '30 d', snapshot_num_retained_min = '20', tag_default_time_retained = '9 d', "
                + "changelog_time_retained = '40 d', file_format = 'orc') AS SELECT 1 AS k");
        SQL.run("CREATE OR REPLACE TABLE kept WITH (changelog_time_retained = '50 d') AS SELECT 'x' AS other");
        assertThat(options("kept")).doesNotContainKey("file.format").containsAllEntriesOf(Map.of(
                "snapshot.time-retained", "30 d", "snapshot.num-retained.min", "20", "tag.default-time-retained", "9 d", "changelog.time-retained", "50 d"));

        SQL.run("CREATE OR REPLACE TABLE kept (k integer) WITH (snapshot_num_retained_max = '15', snapshot_time_retained = '60 d')");
        assertThat(options("kept")).containsEntry("snapshot.num-retained.max", "15").doesNotContainKey("snapshot.num-retained.min");

        SQL.run("ALTER TABLE kept EXECUTE rollback_to_snapshot(1)");
        assertThat(options("kept")).containsEntry("snapshot.time-retained", "60 d").containsEntry("file.format", "orc");
    }

    private static Map<String, String> options(String table)
    {
        return Sql.WAREHOUSE.table(table).schemas().latest().options().asMap();
    }
}
