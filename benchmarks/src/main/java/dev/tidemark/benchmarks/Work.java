package dev.tidemark.benchmarks;

interface Work
{
    void run()
            throws Exception;
}
