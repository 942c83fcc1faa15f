package dev.tidemark.trino.sql;

import dev.tidemark.format.Table;
import dev.tidemark.format.type.DataType;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.schema.SchemaChange;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestHistory
{
    private static Instant then;

    @BeforeAll
    static void createTable()
    {
        Table table = Sql.WAREHOUSE.create("board", "id INT, status STRING", "primary-key=id", "bucket=2");
        new WrittenTable(table, WriteOptions.DEFAULT.withClock(Clock.offset(Clock.systemUTC(), Duration.ofMinutes(-1))))
                .with(insert(1, "open"), insert(2, "open"), insert(3, "open"))
                .tag("noon");
        then = table.snapshots().get(1).time();
        new WrittenTable(table).alter(new SchemaChange.AddColumn("note", DataType.STRING))
                .with(insert(1, "done", null), delete(2, "open", null), insert(3, "open", null), insert(4, "open", "new"));
    }

    @Test
    void testPinnedSession()
    {
        for (Sql pinned : List.of(
                SQL.with("as_of", then),
                SQL.inZone("Asia/Kolkata").with("as_of", LocalDateTime.ofInstant(then, ZoneId.of("Asia/Kolkata"))),
                SQL.with("as_of_tag", "noon"),
                SQL.with("scan_snapshot_id", 1),
                SQL.with("scan_timestamp_millis", then.toEpochMilli()))) {
            assertThat(pinned.rows("SELECT * FROM board")).containsExactlyInAnyOrder(row(1, "open"), row(2, "open"), row(3, "open"));
            assertThat(pinned.rows("SELECT column_name FROM information_schema.columns WHERE table_schema = 'test' AND table_name LIKE 'boar_'"))
                    .containsExactly(row("id"), row("status"));
            assertThat(pinned.value("SELECT max(id) FROM board FOR VERSION AS OF 2")).isEqualTo(4L);
            pinned.fails("CREATE VIEW pinned_view AS SELECT 1 x").hasMessageContaining("pinned to the past");
        }
    }

    @Test
    void testPinReachesIntoViews()
    {
        SQL.run("CREATE VIEW inner_view SECURITY INVOKER AS SELECT id FROM board");
        SQL.run("CREATE VIEW outer_view AS SELECT max(id) AS highest FROM inner_view");
        assertThat(SQL.value("SELECT * FROM outer_view")).isEqualTo(4L);
        assertThat(SQL.with("as_of_tag", "noon").value("SELECT * FROM outer_view")).isEqualTo(3L);
        // The catalog 'locked' has the same views, and they name the catalog 'paimon'
        assertThat(SQL.with("as_of_tag", "noon").value("SELECT * FROM locked.test.outer_view")).isEqualTo(3L);
    }

    @Test
    void testPinAsCatalogDefault()
    {
        Sql.createCatalog("noon", "paimon.as-of-tag=noon");
        assertThat(SQL.value("SELECT max(id) FROM noon.test.board")).isEqualTo(3L);
    }

    @Test
    void testInexactPinsAreRefused()
    {
        SQL.with("as_of_tag", "never").fails("SELECT * FROM board").hasMessageContaining("never").hasMessageContaining("noon");
        SQL.with("as_of", "2001-01-01").fails("SELECT * FROM board").hasMessageContaining("2001-01-01");
        SQL.with("as_of", "2999-01-01T00:00Z").fails("SELECT * FROM board").hasMessageContaining("not in the past");
        SQL.with("as_of", "yesterday").fails("SELECT * FROM board").hasMessageContaining("ISO-8601");
        SQL.with("as_of", then).with("as_of_tag", "noon").fails("SELECT * FROM board").hasMessageContaining("only one");
        SQL.inZone("Europe/Paris").with("as_of", "2025-03-30T02:30").fails("SELECT * FROM board").hasMessageContaining("ambiguous")
                .hasMessageContaining("skips");
        SQL.inZone("Europe/Paris").with("as_of", "2025-10-26T02:30").fails("SELECT * FROM board").hasMessageContaining("ambiguous")
                .hasMessageContaining("repeats");
    }

    @Test
    void testTimesWithoutZone()
    {
        String local = LocalDateTime.ofInstant(then, ZoneId.of("Asia/Tokyo")).toString().replace('T', ' ');
        assertThat(SQL.inZone("Asia/Tokyo").value("SELECT max(id) FROM board FOR TIMESTAMP AS OF TIMESTAMP '%s'", local)).isEqualTo(3L);
        SQL.inZone("Asia/Tokyo").fails("SELECT * FROM board FOR TIMESTAMP AS OF DATE '2020-01-02'").hasMessageContaining("2020-01-01T15:00");
    }

    @Test
    void testDiff()
    {
        for (String from : List.of("1", "noon", "tag:noon", then.toString())) {
            assertThat(SQL.rows("SELECT * FROM TABLE(system.table_diff('test', 'board', '%s', '2'))", from)).containsExactlyInAnyOrder(
                    row("update_before", 1, "open", null),
                    row("update_after", 1, "done", null),
                    row("delete", 2, "open", null),
                    row("insert", 4, "open", "new"));
        }
        assertThat(SQL.rows("SELECT _change FROM TABLE(system.table_diff('test', 'board', '1', '2')) WHERE id = 1 AND status = 'done'"))
                .containsExactly(row("update_after"));
    }

    @Test
    void testDiffToLatest()
    {
        WrittenTable table = Sql.create("newest", "k INT").with(insert(1)).with(insert(2)).with(insert(3));
        String diff = "SELECT k FROM TABLE(system.table_diff('test', 'newest', '1', '%s'))";
        assertThat(SQL.with("scan_snapshot_id", 2).rows(diff, "latest")).containsExactly(row(2));
        SQL.inTransaction(sql -> {
            assertThat(sql.value("SELECT max(k) FROM newest")).isEqualTo(3L);
            table.write(insert(4));
            assertThat(sql.rows(diff, "latest")).containsExactlyInAnyOrder(row(2), row(3));
        });

        SQL.run("ALTER TABLE newest EXECUTE create_tag('latest', 2)");
        assertThat(SQL.rows(diff, "latest")).containsExactly(row(2));
        assertThat(SQL.rows(diff, "snapshot:latest")).containsExactlyInAnyOrder(row(2), row(3), row(4));
    }

    @Test
    void testVersions()
    {
        assertThat(SQL.rows("SELECT _snapshot_id, status, _valid_to IS NULL FROM \"board$versions\" WHERE id = 1 ORDER BY _valid_from"))
                .containsExactly(row(1, "open", false), row(2, "done", true));
        assertThat(SQL.rows("SELECT id, status, note FROM \"board$versions\" WHERE _valid_to IS NULL"))
                .containsExactlyInAnyOrderElementsOf(SQL.rows("SELECT * FROM board"));
    }

    @Test
    void testHealth()
    {
        assertThat(SQL.rows("SELECT max_sorted_runs, stored_rows, live_rows FROM \"board$health\"")).containsExactly(row(2, 7, 3));
    }

    @Test
    void testListingSurvivesBrokenTables()
            throws IOException
    {
        Sql.create("listing.sound", "id INT, day INT", "partition=day").with(insert(1, 7));
        Path broken = Warehouse.folder(Sql.WAREHOUSE.create("listing.broken", "id INT"));
        Files.writeString(broken.resolve("schema/schema-0"), "{\"version\": 3, \"fie");
        Files.createDirectory(broken.resolveSibling("stray"));

        assertThat(SQL.rows("SHOW TABLES FROM listing")).containsExactly(row("broken"), row("sound"));
        assertThat(SQL.rows("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'listing'"))
                .containsExactly(row("sound", "id"), row("sound", "day"));
        SQL.fails("SELECT * FROM listing.broken").hasMessageContaining("schema-0");

        // Superset takes the visible columns for the partition key
        assertThat(SQL.rows("SELECT * FROM listing.\"sound$partitions\"")).containsExactly(row(7));
        assertThat(SQL.rows("SELECT partition, record_count FROM listing.\"sound$partitions\"")).containsExactly(row("day=7", 1));
    }
}
