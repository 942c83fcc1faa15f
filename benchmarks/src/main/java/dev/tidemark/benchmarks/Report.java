package dev.tidemark.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

import static java.util.stream.Collectors.joining;

/**
 * Results as Markdown tables.
 */
final class Report
{
    private Report() {}

    static String markdown(List<Result> results)
    {
        return String.join("\n", speedups(results), afterCommits(results), times("CPU ms", results, Clock::cpu), times("Wall ms", results, Clock::wall));
    }

    static String progress(Result result)
    {
        return "%s, %s, %,d rows: %s".formatted(result.shape().label(), result.query().label(), result.rows(), result.samples().keySet().stream()
                .sorted()
                .map(contender -> contender.label() + " " + time(result, contender, Clock::cpu))
                .collect(joining(", ")));
    }

    static String number(double value)
    {
        return String.format(Locale.ROOT, value < 10 ? "%.1f" : "%,.0f", value);
    }

    private static String speedups(List<Result> results)
    {
        List<Query> queries = results.stream().map(Result::query).distinct().toList();
        StringBuilder table = header("Times faster than Paimon's reader, cold / cached", queries.stream().map(Query::label).toList());
        for (Shape shape : results.stream().map(Result::shape).distinct().toList()) {
            table.append(row("`" + shape.label() + "`", results.stream()
                    .filter(result -> result.shape() == shape)
                    .map(result -> speedup(result, Contender.COLD) + " / "
                            + speedup(result, result.shape() == Shape.LIVE ? Contender.REFRESHED : Contender.CACHED))
                    .toList()));
        }
        return table.toString();
    }

    private static String afterCommits(List<Result> results)
    {
        List<Result> live = results.stream().filter(result -> result.has(Contender.REFRESHED) && result.has(Contender.CACHED)).toList();
        if (live.isEmpty()) {
            return "";
        }
        return header("`live`", live.stream().map(result -> result.query().label()).toList())
                + row("After a commit, times a plain repeat", live.stream()
                .map(result -> result.of(Contender.REFRESHED).ratioTo(result.of(Contender.CACHED), Clock::cpu))
                .toList());
    }

    private static String speedup(Result result, Contender contender)
    {
        return result.has(Contender.PAIMON) && result.has(contender) ? number(result.speedup(contender)) : "-";
    }

    private static String times(String title, List<Result> results, ToDoubleFunction<Clock> time)
    {
        List<Contender> contenders = results.stream().flatMap(result -> result.samples().keySet().stream()).distinct().sorted().toList();
        StringBuilder table = header(title + ", median ± half the interquartile range", contenders.stream().map(Contender::label).toList());
        for (Result result : results) {
            table.append(row(
                    "`%s`, %s".formatted(result.shape().label(), result.query().label()),
                    contenders.stream().map(contender -> result.has(contender) ? time(result, contender, time) : "-").toList()));
        }
        return table.toString();
    }

    private static String time(Result result, Contender contender, ToDoubleFunction<Clock> time)
    {
        return result.of(contender).describe(time);
    }

    static StringBuilder header(String title, List<String> columns)
    {
        return new StringBuilder(row(title, columns)).append("|---|").append("--:|".repeat(columns.size())).append('\n');
    }

    static String row(String title, List<String> cells)
    {
        return "| %s | %s |\n".formatted(title, String.join(" | ", cells));
    }
}
