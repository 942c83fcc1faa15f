package dev.tidemark.conformance;

import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.file.TestColumnFiles;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

final class TestColumnFilesOfPaimon
        extends TestColumnFiles
{
    @TempDir
    private Path directory;

    @Override
    protected int orcRowGroupRows()
    {
        return 1000;
    }

    @Override
    protected byte[] write(FileFormat format, String columns, List<List<Object>> rows, String... options)
    {
        return new PaimonWarehouse(directory).dataFile(format, columns, rows, options);
    }
}
