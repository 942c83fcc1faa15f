package dev.tidemark.cli.demo;

import com.google.common.collect.ImmutableList;
import dev.tidemark.cli.demo.Line.Stop;

import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * What happens in the week. Each of three lines is planned one order every two hours, which leaves it some time to catch up.
 * On the second day all run out of steel, on the fifth one waits for a tool, and on the last one breaks down before 14:00.
 * Two departments then move the due date of the order that is stuck on it.
 * <p>
 * Times are minutes of the wall clock since the week began, so the story is the same in every zone.
 */
final class Story
{
    static final int DAYS = 7;
    static final int HOUR = 60;
    static final int DAY = 24 * HOUR;
    static final String BROKEN_LINE = "L2";
    static final String LATE_ORDER = "PO-1278";
    /**
     * By the minute at which they are made.
     */
    static final Map<Integer, Move> MOVES = Map.of(
            at(7, 14, 40), new Move("planning", at(7, 17, 0)),
            at(7, 16, 40), new Move("sales", at(7, 19, 0)));

    private static final Stop NO_STEEL = new Stop(at(2, 13, 0), at(2, 22, 0));
    private static final List<Line> LINES = List.of(
            new Line("L1", List.of(NO_STEEL, new Stop(at(4, 8, 30), at(4, 13, 0)))),
            new Line(BROKEN_LINE, List.of(new Stop(at(1, 9, 0), at(1, 12, 30)), NO_STEEL, new Stop(at(7, 11, 10), at(7, 17, 10)))),
            new Line("L3", List.of(NO_STEEL, new Stop(at(5, 2, 0), at(5, 12, 0)))));
    private static final List<String> PRODUCTS = List.of("gear", "shaft", "housing", "flange", "valve");
    private static final int SLOT_MINUTES = 2 * HOUR;
    private static final int SPARE_MINUTES = 30;
    private static final int PIECES_A_MINUTE = 4;

    /**
     * A new due date for {@link #LATE_ORDER}.
     */
    record Move(String author, int due) {}

    private Story() {}

    static List<Order> orders()
    {
        Random random = new Random(14);
        ImmutableList.Builder<Order> orders = ImmutableList.builder();
        for (int index = 0; index < LINES.size(); index++) {
            Line line = LINES.get(index);
            // The lines take turns, so that their orders are not due all at once
            int planned = index * SLOT_MINUTES / LINES.size();
            int free = 0;
            for (int number = 1; planned + SLOT_MINUTES + SPARE_MINUTES < DAYS * DAY; number++) {
                String id = "PO-" + (1100 + (100 * index) + number);
                String product = PRODUCTS.get(random.nextInt(PRODUCTS.size()));
                int runMinutes = 10 * random.nextInt(7, 11);
                int start = Math.max(planned, free);
                planned += SLOT_MINUTES;
                orders.add(new Order(id, line, product, (long) PIECES_A_MINUTE * runMinutes, planned + SPARE_MINUTES, start, runMinutes));
                free = line.end(start, runMinutes);
            }
        }
        return orders.build();
    }

    private static int at(int day, int hour, int minute)
    {
        return ((day - 1) * DAY) + (hour * HOUR) + minute;
    }
}
