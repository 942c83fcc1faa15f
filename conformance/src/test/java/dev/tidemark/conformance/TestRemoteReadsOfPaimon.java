package dev.tidemark.conformance;

import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.file.TestRemoteReads;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

final class TestRemoteReadsOfPaimon
        extends TestRemoteReads
{
    @TempDir
    private static Path directory;

    @Override
    protected byte[] write(String columns, List<List<Object>> rows, String... options)
    {
        return new PaimonWarehouse(directory).dataFile(FileFormat.PARQUET, columns, rows, options);
    }
}
