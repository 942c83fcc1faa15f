package dev.tidemark.benchmarks;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.trino.testing.QueryRunner;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * What the jobs of the part {@code costs} share: a warehouse that starts empty, and a Trino on it.
 */
final class CostBench
        implements AutoCloseable
{
    private final Warehouse warehouse;
    private @Nullable QueryRunner trino;

    CostBench(Path directory)
            throws IOException
    {
        warehouse = new Warehouse(directory.resolve("costs"), 1);
        if (Files.exists(warehouse.root())) {
            MoreFiles.deleteRecursively(warehouse.root(), RecursiveDeleteOption.ALLOW_INSECURE);
        }
        Files.createDirectories(warehouse.root().resolve(Warehouse.DATABASE + ".db"));
    }

    Warehouse warehouse()
    {
        return warehouse;
    }

    /**
     * Starts at the first call, with the warehouse as its default catalog and schema.
     */
    QueryRunner trino()
            throws Exception
    {
        if (trino == null) {
            trino = SqlServer.start(warehouse);
        }
        return trino;
    }

    @Override
    public void close()
    {
        if (trino != null) {
            trino.close();
        }
    }
}
