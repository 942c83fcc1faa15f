package dev.tidemark.cli.demo;

import java.util.List;

import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * A production line, and when it stands still. Times are minutes of the wall clock since the week began.
 *
 * @param stops do not overlap
 */
record Line(String name, List<Stop> stops)
{
    record Stop(int from, int until) {}

    boolean isStopped(int minute)
    {
        return stops.stream().anyMatch(stop -> stop.from() <= minute && minute < stop.until());
    }

    int workedMinutes(int from, int until)
    {
        return max(0, until - from) - stops.stream().mapToInt(stop -> max(0, min(until, stop.until()) - max(from, stop.from()))).sum();
    }

    /**
     * When work that starts at this minute is done.
     */
    int end(int start, int runMinutes)
    {
        int end = start + runMinutes;
        while (workedMinutes(start, end) < runMinutes) {
            end++;
        }
        return end;
    }
}
