package dev.tidemark.server;

import io.trino.server.Server;

import java.io.IOException;
import java.io.OutputStream;

/**
 * Starts an unmodified Trino, which runs until its standard input closes. It therefore never outlives the process
 * that started it, even if that one is killed.
 */
public final class TrinoLauncher
{
    private TrinoLauncher() {}

    static void main()
            throws IOException
    {
        new Server().start(Versions.TRINO);
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }
}
