package dev.tidemark.benchmarks;

import java.util.List;

/**
 * A table of figures, each beside its target.
 */
final class Targets
{
    private final StringBuilder table;

    Targets(String title)
    {
        table = Report.header(title, List.of("Measured", "Target", "Result"));
    }

    void add(String subject, String measured, String target, boolean met)
    {
        table.append(Report.row(subject, List.of(measured, target, met ? "met" : "**missed**")));
    }

    String markdown()
    {
        return table.toString();
    }
}
