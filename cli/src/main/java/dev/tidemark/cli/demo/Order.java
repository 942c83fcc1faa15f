package dev.tidemark.cli.demo;

import static java.lang.Math.max;

/**
 * A production order and its course through the day, in minutes from midnight.
 *
 * @param stoppedMinutes how long its line stands still, half way through it
 */
record Order(String id, String line, String product, long quantity, int due, int start, int stoppedMinutes)
{
    static final int RUN_MINUTES = 120;
    private static final int RELEASE_LEAD_MINUTES = 10 * 60;

    int release()
    {
        return max(0, due - RELEASE_LEAD_MINUTES);
    }

    int stop()
    {
        return start + RUN_MINUTES / 2;
    }

    int end()
    {
        return start + RUN_MINUTES + stoppedMinutes;
    }

    long produced(int minute)
    {
        int stoodStill = Math.clamp(minute - stop(), 0, stoppedMinutes);
        return quantity * Math.clamp(minute - start - stoodStill, 0, RUN_MINUTES) / RUN_MINUTES;
    }

    String status(int minute)
    {
        if (minute < start) {
            return "waiting";
        }
        if (minute >= end()) {
            return "done";
        }
        return minute >= stop() && minute < stop() + stoppedMinutes ? "stopped" : "running";
    }
}
