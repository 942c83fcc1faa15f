package dev.tidemark.ingest.source;

import dev.tidemark.Api;

import java.io.IOException;

/**
 * A load that is ready to run.
 */
@Api
public interface Source
{
    /**
     * Runs until the input ends or the context is stopped.
     */
    void run(Context context)
            throws IOException;
}
