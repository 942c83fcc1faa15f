package dev.tidemark.benchmarks;

import java.util.List;

/**
 * What a contender is asked to read. The conditions are on columns that it reads.
 *
 * @param textBytes how many of the last bytes of each string go into the checksum
 */
record Scan(List<Column> columns, List<Condition> conditions, int textBytes)
{
    sealed interface Condition
    {
        Column column();
    }

    record Between(Column column, long low, long high)
            implements Condition {}

    record Equals(Column column, String text)
            implements Condition {}

    /**
     * The same scan with every byte in its checksum, which would dominate a timed run.
     */
    Scan thorough()
    {
        return new Scan(columns, conditions, Integer.MAX_VALUE);
    }
}
