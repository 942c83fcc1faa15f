package dev.tidemark.ingest.source;

import java.io.IOException;

/**
 * A load that is ready to run.
 */
public interface Source
{
    /**
     * Runs until the input ends or the context is stopped.
     */
    void run(Context context)
            throws IOException;
}
