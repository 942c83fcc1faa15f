package dev.tidemark.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Says how far a long command has come. A terminal gets one line that is redrawn; a log gets a new line every ten seconds.
 * A command that ends before the first is due prints nothing.
 */
final class Progress
        implements AutoCloseable
{
    private static final Duration REDRAW_INTERVAL = Duration.ofSeconds(1);
    private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter log;
    private final boolean redraws;
    private final Thread reporter;
    private boolean drawn;
    private boolean closed;

    /**
     * @param state is asked from another thread
     */
    Progress(PrintWriter log, Supplier<String> state)
    {
        this(log, state, Subcommand.isTerminal(), Subcommand.isTerminal() ? REDRAW_INTERVAL : LOG_INTERVAL);
    }

    Progress(PrintWriter log, Supplier<String> state, boolean redraws, Duration interval)
    {
        this.log = log;
        this.redraws = redraws;
        this.reporter = Thread.ofPlatform().daemon().name("progress").start(() -> report(state, interval));
    }

    /**
     * For a command that prints other lines meanwhile, so that none can be redrawn.
     */
    static Progress inLog(PrintWriter log, Supplier<String> state)
    {
        return new Progress(log, state, false, LOG_INTERVAL);
    }

    /**
     * Takes the line away, so that other output can be printed. It comes back when it is next due.
     */
    synchronized void erase()
    {
        if (drawn) {
            log.print(ERASE_LINE);
            log.flush();
            drawn = false;
        }
    }

    /**
     * For a command that goes on to print its result, into which a redrawn line would cut.
     */
    void endOnTerminal()
    {
        if (redraws) {
            close();
        }
    }

    @Override
    public synchronized void close()
    {
        closed = true;
        reporter.interrupt();
        erase();
    }

    private void report(Supplier<String> state, Duration interval)
    {
        try {
            while (true) {
                Thread.sleep(interval);
                show(ResultTable.printable(state.get()));
            }
        }
        catch (InterruptedException _) {
            // The work has ended
        }
    }

    private synchronized void show(String text)
    {
        if (!closed) {
            log.print(redraws ? ERASE_LINE + text : text + System.lineSeparator());
            log.flush();
            drawn = redraws;
        }
    }
}
