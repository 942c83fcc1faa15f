package dev.tidemark.conformance.release;

import dev.tidemark.conformance.deployment.Jdbc;

import java.io.Closeable;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * {@code bin/tidemark serve} of one version.
 */
final class Server
        implements Closeable
{
    private final Child child;
    private final int port;

    Server(Installation installation, Path warehouse, Path etc)
            throws Exception
    {
        child = installation.start(Map.of(), "serve", "--warehouse", warehouse, "--etc", etc, "--port", 0);
        port = Integer.parseInt(child.await("jdbc:trino://127\\.0\\.0\\.1:(\\d+)/"));
    }

    int port()
    {
        return port;
    }

    void run(String... statements)
            throws SQLException
    {
        for (String statement : statements) {
            rows(statement);
        }
    }

    List<List<Object>> rows(String query)
            throws SQLException
    {
        return new Jdbc(port).run(query);
    }

    @Override
    public void close()
    {
        child.close();
    }
}
