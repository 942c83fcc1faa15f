package dev.tidemark.conformance.sql;

import dev.tidemark.cli.demo.Plant;
import dev.tidemark.cli.demo.Question;
import dev.tidemark.format.catalog.FileSystemCatalog;
import dev.tidemark.format.io.Storage;
import dev.tidemark.trino.sql.Sql;
import io.trino.Session;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The demo's week in zones whose clocks change during it, asked just after the midnight that ends it.
 */
@Tag("long")
final class TestDemoQuestions
{
    @Test
    void testFirstMidnightIsSkipped(@TempDir Path folder)
    {
        check(folder, "skipped", ZoneId.of("America/Havana"), LocalDate.of(2026, 3, 14), 167);
    }

    @Test
    void testHourOfTheLastNightIsRepeated(@TempDir Path folder)
    {
        check(folder, "autumn", ZoneId.of("Europe/Berlin"), LocalDate.of(2026, 10, 25), 169);
    }

    private static void check(Path folder, String catalog, ZoneId zone, LocalDate lastDay, int hours)
    {
        Plant.simulate(new FileSystemCatalog(Storage.local(), folder.toString()), lastDay, zone);
        Sql.createCatalog(catalog, "warehouse=file://" + folder);
        Sql sql = new Sql(Session.builder(SQL.inZone(zone.getId()).session()).setCatalog(catalog).build());
        List<Question> questions = Question.about(lastDay, lastDay.plusDays(1).atStartOfDay(zone).toOffsetDateTime());

        assertThat(sql.value("SELECT count(*) FROM plant.\"order_state$snapshots\"")).isEqualTo(1L);
        assertThat(answer(sql, questions.get(0), "DISTINCT status")).containsExactly(row("done"));
        assertThat(answer(sql, questions.get(1), "order_id, status")).contains(row("PO-1278", "stopped"));
        assertThat(answer(sql, questions.get(2), "_change, order_id, status")).contains(row("update_after", "PO-1278", "done"));
        assertThat(answer(sql, questions.get(3), "min(hour(since)) FILTER (WHERE status = 'stopped')")).containsExactly(row(12));
        assertThat(answer(sql, questions.get(4), "_committed_by, _change, hour(changed), hour(due)")).containsExactlyInAnyOrder(
                row("erp", "insert", 21, 13),
                row("planning", "update_before", 14, 13),
                row("planning", "update_after", 14, 17),
                row("sales", "update_before", 16, 17),
                row("sales", "update_after", 16, 19));

        List<List<Object>> trend = answer(sql, questions.get(5), "to_iso8601(_as_of), late_orders");
        assertThat(trend).hasSize(hours);
        assertThat(answer(sql, questions.get(5), "min(late_orders), max(late_orders) > 10, day_of_month(max_by(_as_of, (late_orders, _as_of)))"))
                .containsExactly(row(0, true, lastDay.minusDays(5).getDayOfMonth()));
        for (int hour = 0; hour < hours; hour += 24) {
            String late =
                    """
                    SELECT count_if(due < from_iso8601_timestamp('%1$s') AND status <> 'done')
                    FROM plant.order_state FOR TIMESTAMP AS OF from_iso8601_timestamp('%1$s')""";
            assertThat(sql.rows(late, trend.get(hour).getFirst())).containsExactly(trend.get(hour).subList(1, 2));
        }
    }

    private static List<List<Object>> answer(Sql sql, Question question, String columns)
    {
        return sql.rows("SELECT %s FROM (%s)", columns, question.sql());
    }
}
