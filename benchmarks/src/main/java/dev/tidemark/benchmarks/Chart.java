package dev.tidemark.benchmarks;

import com.google.errorprone.annotations.FormatMethod;

import java.util.List;
import java.util.Locale;

/**
 * Draws results as an SVG grid with a row for each shape and a column for each query. Each cell has its own linear scale.
 */
final class Chart
{
    private static final int LEFT = 130;
    private static final int TOP = 84;
    private static final int CELL_WIDTH = 170;
    private static final int CELL_HEIGHT = 72;
    private static final int LONGEST_BAR = 115;
    private static final int BAR_PITCH = 14;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String svg(List<Result> results)
    {
        return new Chart().draw(results);
    }

    private String draw(List<Result> results)
    {
        List<Shape> shapes = results.stream().map(Result::shape).distinct().toList();
        List<Query> queries = results.stream().map(Result::query).distinct().toList();
        append("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='11' fill='#24292f'>",
                LEFT + CELL_WIDTH * Math.max(queries.size(), 4),
                TOP + CELL_HEIGHT * shapes.size());
        append("<rect width='100%%' height='100%%' fill='white'/>");
        append("<text x='10' y='22' font-size='15' font-weight='bold'>CPU milliseconds to read a table (shorter is better)</text>");
        int legend = 10;
        for (Contender contender : results.stream().flatMap(result -> result.samples().keySet().stream()).distinct().sorted().toList()) {
            boolean ours = contender != Contender.PAIMON && contender != Contender.FLOOR;
            bar(legend, 35, 11, contender, (ours ? "Tidemark, " : "") + contender.label());
            legend += 160;
        }
        for (int column = 0; column < queries.size(); column++) {
            append("<text x='%d' y='%d' font-size='13' font-weight='bold'>%s</text>", LEFT + column * CELL_WIDTH, TOP - 10, queries.get(column).label());
        }
        for (int row = 0; row < shapes.size(); row++) {
            append("<text x='10' y='%d' font-size='13'>%s</text>", TOP + row * CELL_HEIGHT + 2 * BAR_PITCH, shapes.get(row).label());
        }
        for (Result result : results) {
            cell(LEFT + queries.indexOf(result.query()) * CELL_WIDTH, TOP + shapes.indexOf(result.shape()) * CELL_HEIGHT, result);
        }
        append("</svg>");
        return svg.toString();
    }

    private void cell(int left, int top, Result result)
    {
        List<Contender> contenders = result.samples().keySet().stream().sorted().toList();
        double longest = contenders.stream().mapToDouble(contender -> result.median(contender, Clock::cpu)).max().orElse(1);
        for (int index = 0; index < contenders.size(); index++) {
            double millis = result.median(contenders.get(index), Clock::cpu);
            bar(left, top + index * BAR_PITCH, Math.max(1, LONGEST_BAR * millis / longest), contenders.get(index), Report.number(millis));
        }
    }

    private void bar(int left, int top, double length, Contender contender, String text)
    {
        String color = switch (contender) {
            case PAIMON -> "#d55e00";
            case COLD -> "#56b4e9";
            case CACHED -> "#0072b2";
            case COLUMNS -> "#332288";
            case REFRESHED -> "#009e73";
            case FLOOR -> "#999999";
        };
        append("<rect x='%d' y='%d' width='%.1f' height='11' fill='%s'/><text x='%.1f' y='%d'>%s</text>",
                left,
                top,
                length,
                color,
                left + length + 4,
                top + 10,
                text);
    }

    @FormatMethod
    private void append(String format, Object... arguments)
    {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }
}
