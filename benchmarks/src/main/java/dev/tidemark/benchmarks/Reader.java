package dev.tidemark.benchmarks;

/**
 * Opens a table, plans a scan and consumes every value of it, on the calling thread.
 */
interface Reader
{
    Checksum read(Scan scan)
            throws Exception;
}
