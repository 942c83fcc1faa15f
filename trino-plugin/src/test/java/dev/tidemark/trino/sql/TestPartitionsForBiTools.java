package dev.tidemark.trino.sql;

import io.trino.Session;
import org.junit.jupiter.api.Test;

import java.util.List;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Trino's SQLAlchemy dialect takes the columns of {@code SELECT *} from {@code $partitions} for the partition key, and a failure for a table without one.
 */
final class TestPartitionsForBiTools
{
    @Test
    void testUnpartitionedTable()
    {
        Sql.create("previewed", "id INT").with(insert(1));

        for (String source : List.of("Apache Superset", "trino-sqlalchemy")) {
            Sql tool = new Sql(Session.builder(SQL.session()).setSource(source).build());
            tool.fails("SELECT * FROM \"previewed$partitions\"").hasMessageContaining("has no columns");
            assertThat(tool.rows("SELECT record_count, file_count FROM \"previewed$partitions\"")).containsExactly(row(1, 1));
        }
        assertThat(SQL.rows("SELECT record_count, file_count FROM (SELECT * FROM \"previewed$partitions\")")).containsExactly(row(1, 1));
    }
}
