package dev.tidemark.conformance.deployment;

import java.sql.SQLException;
import java.util.List;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A short life of a history archive, for each store and catalog to go through.
 */
record ArchiveScenario(Statements sql)
{
    static final ArchiveScenario IN_PROCESS = new ArchiveScenario(statement -> SQL.rows("%s", statement));

    /**
     * Makes a table whose first two commits only its archive has.
     */
    ArchiveScenario write(String table)
            throws SQLException
    {
        sql.run(
                """
                CREATE TABLE %s (id integer, name varchar) WITH (
                    primary_key = ARRAY['id'], bucket = '1', history_retention = '400 d', snapshot_num_retained_min = '1', snapshot_num_retained_max = '1')
                """.formatted(table));
        for (String name : List.of("nut", "cog", "pin")) {
            sql.run("INSERT INTO %s VALUES (1, '%s')".formatted(table, name));
        }
        return this;
    }

    void check(String table)
            throws SQLException
    {
        String system = table.replaceFirst("(\\w+)$", "\"$1\\$%s\"");
        assertThat(sql.run("SELECT snapshot_id FROM " + system.formatted("snapshots"))).containsExactly(row(3));
        assertThat(sql.run("SELECT name FROM %s FOR VERSION AS OF 1".formatted(table))).containsExactly(row("nut"));
        assertThat(sql.run("SELECT name FROM %s ORDER BY _valid_from".formatted(system.formatted("versions"))))
                .containsExactly(row("nut"), row("cog"), row("pin"));
        sql.run("ALTER TABLE %s EXECUTE create_tag('second', 2)".formatted(table));
        assertThat(sql.run("SELECT name FROM %s FOR VERSION AS OF 'second'".formatted(table))).containsExactly(row("cog"));
        sql.run("ALTER TABLE %s EXECUTE delete_tag('second')".formatted(table));
    }

    interface Statements
    {
        List<List<Object>> run(String statement)
                throws SQLException;
    }
}
