package dev.tidemark.ingest.delivery;

import dev.tidemark.Internal;

import java.io.PrintWriter;
import java.util.function.BooleanSupplier;

/**
 * Prints each message as a line. The writer stays open.
 */
@Internal
public final class Lines
        implements Destination
{
    private static final int LINES_PER_CHECK = 1_000;

    private final PrintWriter out;
    private long lines;

    public Lines(PrintWriter out)
    {
        this.out = out;
    }

    @Override
    public boolean send(Message message, BooleanSupplier stopped)
    {
        out.write(message.line() + "\n");
        lines++;
        return lines % LINES_PER_CHECK != 0 || flush(stopped);
    }

    @Override
    public boolean flush(BooleanSupplier stopped)
    {
        // This flushes, and tells whether the reader has gone
        return !out.checkError();
    }

    @Override
    public void close()
    {
        out.flush();
    }
}
