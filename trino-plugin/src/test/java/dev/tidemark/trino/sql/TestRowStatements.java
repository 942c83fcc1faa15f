package dev.tidemark.trino.sql;

import org.junit.jupiter.api.Test;

import java.io.File;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestRowStatements
{
    @Test
    void testFailedStatementsLeaveNothing()
    {
        String failing = "SELECT CAST(orderkey AS integer) k, IF(orderkey < 50000, 1, CAST(fail('stop') AS integer)) n FROM tpch.tiny.orders";
        SQL.fails("CREATE TABLE atomic AS %s", failing).hasMessageContaining("stop");
        assertThat(SQL.rows("SHOW TABLES LIKE 'atomic'")).isEmpty();

        SQL.run("CREATE TABLE atomic WITH (primary_key = ARRAY['k']) AS SELECT 1 k, 2 n");
        SQL.fails("INSERT INTO atomic %s", failing).hasMessageContaining("stop");
        SQL.fails("CREATE OR REPLACE TABLE atomic AS %s", failing).hasMessageContaining("stop");
        SQL.fails("UPDATE atomic SET k = NULL").hasMessageContaining("NULL");
        SQL.run("EXPLAIN CREATE OR REPLACE TABLE atomic AS SELECT 'other' x");
        SQL.fails("DELETE FROM locked.test.atomic").hasMessageContaining("read-only");
        SQL.with("read_optimized", true).fails("UPDATE atomic SET n = 3").hasMessageContaining("read_optimized");
        assertThat(SQL.rows("TABLE atomic")).containsExactly(row(1, 2));
        assertThat(Sql.WAREHOUSE.table("atomic").snapshots().ids()).containsExactly(1L);
    }

    @Test
    void testExistingPartitions()
    {
        SQL.run("CREATE TABLE parts WITH (partitioned_by = ARRAY['p']) AS SELECT * FROM (VALUES (1, 1), (2, 2)) t(p, n)");
        SQL.with("insert_existing_partitions_behavior", "ERROR").fails("INSERT INTO parts VALUES (3, 3), (1, 0)").hasMessageContaining("p=1");
        SQL.with("insert_existing_partitions_behavior", "OVERWRITE").run("INSERT INTO parts VALUES (2, 5)");
        assertThat(SQL.rows("TABLE parts")).containsExactlyInAnyOrder(row(1, 1), row(2, 5));

        SQL.run("CREATE TABLE moving (k integer, p integer) WITH (primary_key = ARRAY['k'], partitioned_by = ARRAY['p'])");
        SQL.with("insert_existing_partitions_behavior", "OVERWRITE")
                .fails("INSERT INTO moving VALUES (1, 1)")
                .hasMessageContaining("can move between partitions");

        // Deleting a partition does not need its files
        String file = (String) SQL.value("SELECT \"$path\" FROM parts WHERE p = 1");
        assertThat(new File(file.substring("file://".length())).delete()).isTrue();
        assertThat(SQL.run("DELETE FROM parts WHERE p < 2")).isOne();
        assertThat(SQL.rows("TABLE parts")).containsExactly(row(2, 5));
    }
}
