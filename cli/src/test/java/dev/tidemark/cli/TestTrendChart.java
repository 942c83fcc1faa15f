package dev.tidemark.cli;

import org.junit.jupiter.api.Test;

import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

import static org.assertj.core.api.Assertions.assertThat;

final class TestTrendChart
{
    private static final LocalDateTime MONDAY = LocalDateTime.of(2026, 3, 2, 0, 0);

    @Test
    void testAnHourInEachColumn()
    {
        assertThat(new TrendChart(28).draw(hours(24, Map.of(1, 1L, 2, 3L, 23, 2L)))).containsExactly(
                " 3 |  #",
                " 2 |  #                    #",
                " 1 | ##                    #",
                "    +-----------------------",
                "    Mon 2",
                " A column is an hour.");
    }

    @Test
    void testNarrowTerminalKeepsThePeaks()
    {
        assertThat(new TrendChart(40).draw(hours(168, Map.of(7, 1L, 8, 2L, 167, 1L)))).containsExactly(
                " 2 | #",
                " 1 | #                         #",
                "    +---+---+---+---+---+---+---",
                "    2   3   4   5   6   7   8",
                " A column is the peak of 6 hours.");
    }

    @Test
    void testEveryWidth()
    {
        for (int width = 12; width <= 200; width++) {
            int limit = width;
            List<String> lines = new TrendChart(width).draw(hours(168, Map.of(30, 12L)));
            // The caption may wrap
            assertThat(lines.subList(0, lines.size() - 1)).allMatch(line -> line.length() <= limit);
            assertThat(lines.getFirst()).matches(" 12 \\| +#");
        }
    }

    @Test
    void testHighCountsShareRows()
    {
        List<String> lines = new TrendChart(80).draw(hours(3, Map.of(0, 1L, 1, 100L)));
        assertThat(lines).hasSize(18).startsWith(" 105 | #", "  98 | #").contains("   7 |##");
    }

    @Test
    void testNothingToDraw()
    {
        assertThat(new TrendChart(80).draw(hours(0, Map.of()))).containsExactly("(no rows)");
        assertThat(new TrendChart(80).draw(hours(3, Map.of()))).startsWith(" 1 |", "    +--");
    }

    private static NavigableMap<LocalDateTime, Long> hours(int hours, Map<Integer, Long> counts)
    {
        NavigableMap<LocalDateTime, Long> all = new TreeMap<>();
        for (int hour = 0; hour < hours; hour++) {
            all.put(MONDAY.plusHours(hour), counts.getOrDefault(hour, 0L));
        }
        return all;
    }
}
