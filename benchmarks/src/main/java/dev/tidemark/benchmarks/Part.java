package dev.tidemark.benchmarks;

/**
 * The parts of the benchmark. Each gives its results as Markdown.
 */
enum Part
{
    READS,
    SQL,
    REMOTE,
    INGEST,
    WRITES,
    LARGE_WRITE,
    SCALE,
    HISTORY;

    String run(ReadBenchmark reads, HistoryBenchmark history, Warehouse warehouse, int rounds)
            throws Exception
    {
        return switch (this) {
            case READS -> reads.run(warehouse, rounds);
            case SQL -> SqlBenchmark.run(warehouse, rounds);
            case REMOTE -> RemoteBenchmark.run(warehouse, rounds);
            case INGEST -> IngestBenchmark.run(warehouse, rounds);
            case WRITES -> WriteBenchmark.run(warehouse, rounds);
            case LARGE_WRITE -> WriteBenchmark.runLarge(warehouse);
            case SCALE -> ScaleBenchmark.run(warehouse, rounds);
            case HISTORY -> history.run(warehouse, rounds);
        };
    }
}
