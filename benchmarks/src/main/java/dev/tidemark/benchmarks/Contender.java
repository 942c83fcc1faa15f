package dev.tidemark.benchmarks;

enum Contender
{
    PAIMON("Paimon"),
    /**
     * A warm JVM with Tidemark's caches empty.
     */
    COLD("cold"),
    /**
     * A repeat, with the caches of metadata and merges.
     */
    CACHED("cached"),
    /**
     * A repeat, with the column cache too.
     */
    COLUMNS("column cache"),
    /**
     * The first read after a commit, with the caches as the read before it left them.
     */
    REFRESHED("after a commit"),
    FLOOR("plain Parquet");

    private final String label;

    Contender(String label)
    {
        this.label = label;
    }

    String label()
    {
        return label;
    }
}
