package dev.tidemark.cli.demo;

import dev.tidemark.Internal;

import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;

@Internal
public record Question(String title, String sql)
{
    private static final String BOARD =
            """
            SELECT order_id, line, product, due, status, produced, quantity, scrap
            FROM plant.order_state%s
            WHERE hour(due) BETWEEN 14 AND 18
            ORDER BY line, due""";

    /**
     * What the demo asks about a day that {@link Plant} has simulated, in a session of that day's time zone.
     */
    public static List<Question> about(LocalDate day, OffsetDateTime now)
    {
        return List.of(
                new Question("The board now", BOARD.formatted("")),
                new Question("The board as the planner saw it at 14:00", BOARD.formatted(" FOR TIMESTAMP AS OF TIMESTAMP '%s 14:00:00'".formatted(day))),
                new Question("What has changed since, on line " + Plant.BROKEN_LINE,
                        """
                        SELECT _change, order_id, status, produced, scrap
                        FROM TABLE(system.table_diff('plant', 'order_state', '%sT14:00', '%s'))
                        WHERE line = '%s'
                        ORDER BY order_id, _change DESC""".formatted(day, now.truncatedTo(ChronoUnit.SECONDS), Plant.BROKEN_LINE)),
                new Question("Why %s was late".formatted(Plant.LATE_ORDER),
                        """
                        SELECT _valid_from, _valid_to, due, status, produced, scrap
                        FROM plant."order_state$versions"
                        WHERE order_id = '%s'
                        ORDER BY _snapshot_id""".formatted(Plant.LATE_ORDER)));
    }
}
