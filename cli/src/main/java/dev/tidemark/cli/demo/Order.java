package dev.tidemark.cli.demo;

/**
 * A production order and its course, in minutes of the wall clock since the week began.
 *
 * @param due as it was when the order was released
 * @param start when its line really got to it
 * @param runMinutes how long it takes if the line does not stop
 */
record Order(String id, Line line, String product, long quantity, int due, int start, int runMinutes)
{
    long produced(int minute)
    {
        return quantity * Math.min(line.workedMinutes(start, minute), runMinutes) / runMinutes;
    }

    String status(int minute)
    {
        if (minute < start) {
            return "waiting";
        }
        if (produced(minute) == quantity) {
            return "done";
        }
        return line.isStopped(minute) ? "stopped" : "running";
    }
}
