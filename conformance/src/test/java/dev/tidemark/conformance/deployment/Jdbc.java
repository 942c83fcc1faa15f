package dev.tidemark.conformance.deployment;

import dev.tidemark.cli.LocalServer;
import dev.tidemark.testing.Change;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs SQL on a Trino on loopback.
 */
public record Jdbc(int port, String user, String parameters)
{
    public Jdbc(int port, String parameters)
    {
        this(port, "test", parameters);
    }

    public Jdbc(int port)
    {
        this(port, "");
    }

    /**
     * Rows that compare equal to those of {@link Change#row}; none for a statement that is not a query.
     */
    public List<List<Object>> run(String sql)
            throws SQLException
    {
        List<List<Object>> rows = new ArrayList<>();
        try (Connection connection = DriverManager.getConnection(LocalServer.jdbcUrl(port) + "?user=" + user + parameters);
                Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                ResultSet result = statement.getResultSet();
                while (result.next()) {
                    Object[] values = new Object[result.getMetaData().getColumnCount()];
                    for (int column = 0; column < values.length; column++) {
                        values[column] = result.getObject(column + 1);
                    }
                    rows.add(Change.row(values));
                }
            }
        }
        return rows;
    }
}
