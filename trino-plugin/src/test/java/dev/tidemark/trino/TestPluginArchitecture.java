package dev.tidemark.trino;

import dev.tidemark.testing.Architecture;
import org.junit.jupiter.api.Test;

import java.io.IOException;

final class TestPluginArchitecture
{
    @Test
    void testPackagesAndApi()
            throws IOException
    {
        new Architecture("trino-plugin", "dev.tidemark.trino")
                .assertOrder("config handle catalog ddl read write materialized procedure system function top")
                .assertApiIsMarked();
    }
}
