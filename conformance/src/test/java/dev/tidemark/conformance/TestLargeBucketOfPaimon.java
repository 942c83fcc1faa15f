package dev.tidemark.conformance;

import dev.tidemark.testing.Change;
import dev.tidemark.writer.TestLargeBucket;
import dev.tidemark.writer.WrittenTable;

import java.util.List;

final class TestLargeBucketOfPaimon
        extends TestLargeBucket
{
    @Override
    protected void commit(WrittenTable table, List<Change> changes)
    {
        PaimonTable.of(table).commit(changes);
    }
}
