package dev.tidemark.trino.sql;

import org.junit.jupiter.api.Test;

import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestPushdown
{
    @Test
    void testJoinReadsOnlyThePartitionsOfOneMonth()
    {
        List<LocalDate> year = LocalDate.of(2025, 1, 1).datesUntil(LocalDate.of(2026, 1, 1)).toList();
        Sql.create("daily", "day DATE, amount INT", "partition=day", "file.format=avro").with(year.stream().map(day -> insert(day, 1)).toList());
        Sql.create("calendar", "day DATE, month INT").with(year.stream().map(day -> insert(day, day.getMonthValue())).toList());

        String join = "SELECT sum(amount) FROM daily JOIN calendar USING (day) WHERE month = 2";
        assertThat(SQL.value(join)).isEqualTo(28L);
        assertThat(SQL.metrics("daily", join)).containsEntry("partitionsRead", 28L).containsEntry("filesSkipped", 337L);
        assertThat(SQL.metrics("daily", "SELECT * FROM daily WHERE day_of_month(day) = 31")).containsEntry("partitionsRead", 7L);
        assertThat(SQL.rows("SHOW STATS FOR (SELECT amount FROM daily WHERE day >= DATE '2025-12-01')").getLast().get(4)).isEqualTo(31.0);
    }

    @Test
    void testLookupReadsOneBucket()
    {
        Sql.create("lookup", "id INT, v STRING", "primary-key=id", "bucket=8")
                .with(IntStream.range(0, 200).mapToObj(id -> insert(id, "old")).toList())
                .with(IntStream.range(0, 200).mapToObj(id -> id % 2 == 0 ? insert(id, "new") : delete(id, "old")).toList());

        assertThat(SQL.rows("SELECT v FROM lookup WHERE id = 100")).containsExactly(row("new"));
        assertThat(SQL.metrics("lookup", "SELECT v FROM lookup WHERE id = 100")).containsEntry("bucketsRead", 1L).containsEntry("filesMerged", 2L);
        assertThat(SQL.metrics("lookup", "SELECT v FROM lookup WHERE \"$bucket\" < 3")).containsEntry("bucketsRead", 3L);
        assertThat(SQL.rows("SELECT id FROM lookup WHERE v = 'old'")).isEmpty();
        assertThat(SQL.value("SELECT count(*) FROM lookup")).isEqualTo(100L);
        assertThat(SQL.metrics("lookup", "SELECT v FROM lookup")).containsEntry("mergeCacheHits", 8L).containsEntry("rowsSuperseded", 300L);
        assertThat((String) SQL.value("EXPLAIN SELECT v FROM lookup")).contains("snapshot=2");
    }

    @Test
    void testMembersOfRows()
    {
        Sql.create("nested", "id INT, r ROW<a INT, b ROW<c STRING, d INT>, e CHAR(3)>", "primary-key=id", "bucket=1")
                .with(insert(1, row(1, row("x", 2), "p")), insert(2, row(3, null, null)), insert(3, row(0, row("gone", 0), "q")))
                .with(insert(3, null));

        assertThat(SQL.rows("SELECT id, r.b.d, r.a, r.e = 'p' FROM nested"))
                .containsExactlyInAnyOrder(row(1, 2, 1, true), row(2, null, 3, null), row(3, null, null, null));
        assertThat(SQL.rows("SELECT r.b.c, r.b IS NULL, r IS NULL FROM nested WHERE r.a > 0"))
                .containsExactlyInAnyOrder(row("x", false, false), row(null, true, false));
        assertThat((String) SQL.value("EXPLAIN SELECT r.b.d FROM nested")).contains("r.b.d:integer").doesNotContain("row(");
    }

    @Test
    void testHiddenColumnsAndReadOptimized()
    {
        Sql.create("layout", "id INT, v INT", "primary-key=id", "bucket=1").with(insert(1, 1)).compact().with(insert(2, 2));

        assertThat(SQL.rows("SELECT \"$path\", \"$bucket\" FROM layout"))
                .containsExactlyInAnyOrderElementsOf(SQL.rows("SELECT file_path, bucket FROM \"layout$files\""))
                .hasSize(2);
        assertThat(SQL.rows("SELECT * FROM \"layout$ro\"")).containsExactly(row(1, 1));
        assertThat(SQL.with("read_optimized", true).rows("SELECT * FROM layout")).containsExactly(row(1, 1));
    }
}
