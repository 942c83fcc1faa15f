package dev.tidemark.cli;

import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

import java.io.IOException;
import java.io.PrintWriter;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

import static java.lang.Math.ceilDiv;
import static java.lang.Math.toIntExact;
import static java.util.Locale.ENGLISH;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

/**
 * Draws a count for each hour as columns of text. If the hours do not fit the width, a column stands for several, and shows the highest.
 * The text is ASCII, since {@code bin/tidemark} sets a UTF-8 locale whatever the terminal can show.
 *
 * @param width the characters that a line may have
 */
record TrendChart(int width)
{
    private static final int DEFAULT_WIDTH = 80;
    private static final int MAX_ROWS = 15;
    // Each divides a day, so that days start with a column
    private static final List<Integer> HOURS_A_COLUMN = List.of(1, 2, 3, 4, 6, 8, 12, 24);
    private static final List<DateTimeFormatter> DAY_LABELS = List.of(DateTimeFormatter.ofPattern("EEE d", ENGLISH), DateTimeFormatter.ofPattern("d", ENGLISH));

    /**
     * Fits the terminal. For a pipe or a file it is as wide as the variable {@code COLUMNS} says.
     */
    static TrendChart forOutput()
            throws IOException
    {
        int width = Optional.ofNullable(System.getenv("COLUMNS")).map(Ints::tryParse).filter(columns -> columns > 0).orElse(DEFAULT_WIDTH);
        if (!Subcommand.isTerminal()) {
            return new TrendChart(width);
        }
        try (Terminal terminal = TerminalBuilder.builder().system(true).dumb(true).nativeSignals(false).build()) {
            return new TrendChart(terminal.getWidth() > 0 ? terminal.getWidth() : width);
        }
    }

    /**
     * @param rows an instant and a count in each
     */
    void print(ResultSet rows, ZoneId zone, PrintWriter out)
            throws SQLException
    {
        NavigableMap<LocalDateTime, Long> counts = new TreeMap<>();
        while (rows.next()) {
            // An hour that a clock change repeats comes twice
            counts.merge(rows.getObject(1, ZonedDateTime.class).withZoneSameInstant(zone).toLocalDateTime(), rows.getLong(2), Math::max);
        }
        draw(counts).forEach(out::println);
    }

    List<String> draw(NavigableMap<LocalDateTime, Long> counts)
    {
        if (counts.isEmpty()) {
            return List.of("(no rows)");
        }
        long peak = Math.max(1, Collections.max(counts.values()));
        long step = ceilDiv(peak, MAX_ROWS);
        long top = ceilDiv(peak, step) * step;
        int digits = Long.toString(top).length();
        String margin = " ".repeat(digits + 2);
        int hours = HOURS_A_COLUMN.stream()
                .filter(candidate -> margin.length() + 1 + columns(counts, candidate).size() <= width)
                .findFirst()
                .orElse(HOURS_A_COLUMN.getLast());
        NavigableMap<LocalDateTime, Long> columns = columns(counts, hours);

        List<String> lines = new ArrayList<>();
        for (long level = top; level > 0; level -= step) {
            StringBuilder line = new StringBuilder(Strings.padStart(Long.toString(level), digits + 1, ' ')).append(" |");
            for (long count : columns.values()) {
                line.append(count > level - step ? '#' : ' ');
            }
            lines.add(line.toString().stripTrailing());
        }
        StringBuilder axis = new StringBuilder();
        StringBuilder labels = new StringBuilder();
        Map<LocalDate, Long> days = columns.keySet().stream().collect(groupingBy(LocalDateTime::toLocalDate, TreeMap::new, counting()));
        days.forEach((day, span) -> {
            axis.append('+').repeat('-', toIntExact(span) - 1);
            labels.append(label(day, toIntExact(span)));
        });
        lines.add(margin + " " + axis);
        lines.add((margin + " " + labels).stripTrailing());
        lines.add(hours == 1 ? " A column is an hour." : " A column is the peak of %s hours.".formatted(hours));
        return lines;
    }

    private static NavigableMap<LocalDateTime, Long> columns(Map<LocalDateTime, Long> counts, int hours)
    {
        NavigableMap<LocalDateTime, Long> columns = new TreeMap<>();
        counts.forEach((time, count) -> columns.merge(time.toLocalDate().atTime((time.getHour() / hours) * hours, 0), count, Math::max));
        return columns;
    }

    private static String label(LocalDate day, int span)
    {
        return Strings.padEnd(DAY_LABELS.stream().map(day::format).filter(text -> text.length() < span).findFirst().orElse(""), span, ' ');
    }
}
