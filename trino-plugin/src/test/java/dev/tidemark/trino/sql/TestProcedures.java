package dev.tidemark.trino.sql;

import dev.tidemark.format.Table;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

final class TestProcedures
{
    @Test
    void testExpirePartitions()
    {
        SQL.run("CREATE TABLE aging WITH (partitioned_by = ARRAY['day']) AS SELECT * FROM (VALUES ('2001-01-01', 1), ('2999-01-01', 2)) t(day, n)");
        SQL.run("ALTER TABLE aging SET PROPERTIES partition_expiration_time = '30 d'");
        SQL.run("ALTER TABLE aging EXECUTE expire_partitions");
        assertThat(SQL.rows("TABLE aging")).containsExactly(row("2999-01-01", 2));
    }

    @Test
    void testTagSchema()
    {
        Instant then = Instant.now().minusSeconds(60).truncatedTo(ChronoUnit.MILLIS);
        WriteOptions earlier = WriteOptions.DEFAULT.withClock(Clock.fixed(then, ZoneOffset.UTC));
        WrittenTable first = new WrittenTable(Sql.WAREHOUSE.create("shift.first", "k INT"), earlier).with(insert(1));
        new WrittenTable(Sql.WAREHOUSE.create("shift.second", "k INT"), earlier).with(insert(2)).tag("taken");
        new WrittenTable(first.table()).write(insert(3));

        SQL.as("reader").fails("CALL system.tag_schema('shift', 'early')").hasMessageContaining("Access Denied");
        SQL.fails("CALL system.tag_schema('shift', 'taken')").hasMessageContaining("taken");
        SQL.run("CALL system.tag_schema('shift', 'early', '%s')", then);
        assertThat(SQL.rows("SELECT tag_name FROM shift.\"first$tags\"")).containsExactly(row("early"));
        assertThat(SQL.with("as_of_tag", "early").rows("TABLE shift.first UNION ALL TABLE shift.second")).containsExactlyInAnyOrder(row(1), row(2));
    }

    @Test
    void testTagSchemaWithRetention()
    {
        WriteOptions earlier = WriteOptions.DEFAULT.withClock(Clock.offset(Clock.systemUTC(), Duration.ofMinutes(-1)));
        WrittenTable archived = new WrittenTable(Sql.WAREHOUSE.create("brief.archived", "k INT", "tidemark.history.retention=1 d"), earlier).with(insert(1));
        Table kept = new WrittenTable(Sql.WAREHOUSE.create("brief.kept", "k INT"), earlier).with(insert(1)).table();
        Instant then = kept.snapshots().get(1).time();
        new WrittenTable(archived.table()).with(insert(2)).expire();
        String retentions = "SELECT time_retained FROM brief.\"archived$tags\" UNION ALL SELECT time_retained FROM brief.\"kept$tags\"";

        SQL.fails("CALL system.tag_schema(schema_name => 'brief', tag => 'audit', retain => 'long')").hasMessageContaining("retain must be a duration");
        SQL.run("CALL system.tag_schema('brief', 'audit', '%s', '2d')", then);
        assertThat(SQL.rows(retentions)).containsExactly(row("PT48H"), row("PT48H"));

        // As if the server had died after the first table
        kept.tags().delete("audit");
        List.of(archived.table(), kept).forEach(table -> table.storage().overwrite(table.location() + "/tag/.for-audit", then.toString().getBytes(UTF_8)));
        SQL.fails("CALL system.tag_schema('brief', 'audit', NULL, '3d')").hasMessageContaining("another retention (PT48H)");
        SQL.run("CALL system.tag_schema('brief', 'audit')");
        assertThat(SQL.rows(retentions)).containsExactly(row("PT48H"), row("PT48H"));

        for (Table table : List.of(archived.table(), kept)) {
            new Tagging(table, Clock.offset(Clock.systemUTC(), Duration.ofDays(3))).maintain();
        }
        assertThat(SQL.rows(retentions)).isEmpty();
    }
}
