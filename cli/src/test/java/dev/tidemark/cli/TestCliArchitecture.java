package dev.tidemark.cli;

import dev.tidemark.testing.Architecture;
import org.junit.jupiter.api.Test;

import java.io.IOException;

final class TestCliArchitecture
{
    @Test
    void testPackagesAndApi()
            throws IOException
    {
        new Architecture("cli", "dev.tidemark.cli")
                .assertOrder("demo top")
                .assertApiIsMarked();
    }
}
