package dev.tidemark.cli.demo;

import dev.tidemark.Internal;

import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;

/**
 * @param isTrend whether the answer is an instant and a count for each hour, to be drawn
 */
@Internal
public record Question(String title, String sql, boolean isTrend)
{
    private static final String BOARD =
            """
            SELECT order_id, line, product, due, status, produced, quantity, scrap
            FROM plant.order_state%2$s
            WHERE date(due) = DATE '%1$s' AND hour(due) BETWEEN 13 AND 19
            ORDER BY line, order_id""";
    private static final String CHANGED =
            """
            SELECT _change, order_id, status, produced, scrap
            FROM TABLE(system.table_diff('plant', 'order_state', '%sT14:00', '%s'))
            WHERE line = '%s'
            ORDER BY order_id, _change DESC""";
    private static final String VERSIONS =
            """
            SELECT CAST(at_timezone(_valid_from, current_timezone()) AS timestamp(0)) AS since, due, status, produced, scrap
            FROM plant."order_state$versions"
            WHERE order_id = '%s'
            ORDER BY _snapshot_id""";
    private static final String MOVES =
            """
            SELECT CAST(at_timezone(_commit_time, current_timezone()) AS timestamp(0)) AS changed, _committed_by, _change, due
            FROM plant."order_state$changes"
            WHERE order_id = '%s' AND contains(_changed_columns, 'due')
            ORDER BY _snapshot_id, _change DESC""";
    private static final String TREND =
            """
            SELECT _as_of, count_if(due < _as_of AND status <> 'done') AS late_orders
            FROM plant."order_state$by_hour"
            WHERE _as_of BETWEEN TIMESTAMP '%s 00:00' AND TIMESTAMP '%s 23:00'
            GROUP BY _as_of
            ORDER BY _as_of""";

    /**
     * What the demo asks about a week that {@link Plant} has simulated, in a session of that week's time zone.
     */
    public static List<Question> about(LocalDate lastDay, OffsetDateTime now)
    {
        String atTwo = " FOR TIMESTAMP AS OF TIMESTAMP '%s 14:00:00'".formatted(lastDay);
        return List.of(
                new Question("The board now", BOARD.formatted(lastDay, ""), false),
                new Question("The board as the planner saw it at 14:00", BOARD.formatted(lastDay, atTwo), false),
                new Question(
                        "What has changed since, on line " + Story.BROKEN_LINE,
                        CHANGED.formatted(lastDay, now.truncatedTo(ChronoUnit.SECONDS), Story.BROKEN_LINE),
                        false),
                new Question("Why %s was late".formatted(Story.LATE_ORDER), VERSIONS.formatted(Story.LATE_ORDER), false),
                new Question("Who moved its due date", MOVES.formatted(Story.LATE_ORDER), false),
                new Question("Late orders by hour, all week", TREND.formatted(Plant.firstDay(lastDay), lastDay), true));
    }
}
