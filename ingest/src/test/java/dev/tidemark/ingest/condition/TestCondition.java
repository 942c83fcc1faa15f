package dev.tidemark.ingest.condition;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WrittenTable;
import io.trino.spi.Page;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;

import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * {@code TestConditionsAgreeWithTrino}, in {@code conformance}, compares the answers for all types with Trino's.
 */
final class TestCondition
{
    private static final Table TABLE = Warehouse.inMemory().create("machine", "heat DOUBLE, Status STRING, due DATE, tags ARRAY<INT>");
    private static final TableSchema SCHEMA = TABLE.schemas().latest();
    private static final Page ROWS = WrittenTable.page(SCHEMA, List.of(
            row(95.0, "up", null, null), row(10.0, "down", null, null), row(null, null, null, null), row(Double.NaN, "up", null, null)));

    @Test
    void testThreeValuedLogic()
    {
        assertThat(matching("heat > 92 AND \"STATUS\" = 'up'")).containsExactly(0);
        assertThat(matching("NOT heat > 92")).containsExactly(1, 3);
        assertThat(matching("status NOT IN ('up', NULL)")).isEmpty();
        assertThat(matching("status IN ('down', NULL) OR heat IS NULL")).containsExactly(1, 2);
        assertThat(matching("heat NOT BETWEEN NULL AND 50")).containsExactly(0, 3);
        assertThat(matching("status IS DISTINCT FROM 'up'")).containsExactly(1, 2);
    }

    @Test
    void testQuotesThatAShellHasEaten()
    {
        refusal("heat > 92 AND status = up").hasMessageContainingAll("names 'up'", "[heat, Status, due, tags]", "--becomes \"heat > 92 AND status = 'up'\"");
        refusal("\"Status\" IN (up, down)").hasMessageEndingWith("--becomes \"\\\"Status\\\" IN ('up', 'down')\"");
        refusal("status = ''up''").hasMessageContainingAll("not valid SQL", "double quotes");
        refusal("status = 5").hasMessageContainingAll("cannot compare varchar with", "double quotes");
        refusal("haet > 92").hasMessageEndingWith("[heat, Status, due, tags]");
    }

    @Test
    void testRefusals()
    {
        refusal("status LIKE 'u%'").hasMessageContaining("does not support LIKE");
        refusal("true OR lower(status) = 'up'").hasMessageContaining("does not support the function lower");
        refusal("heat + 1 > 2").hasMessageContaining("does not support arithmetic");
        refusal("-heat > 2").hasMessageContaining("does not support arithmetic");
        refusal("CAST(heat AS integer) = 1").hasMessageContaining("does not support CAST");
        refusal("heat IN (SELECT 1)").hasMessageContaining("does not support SUBQUERY");
        refusal("due < current_date").hasMessageContaining("does not support CURRENT DATE");
        refusal("tags = tags").hasMessageContaining("comparing a value of type array(integer)");
        refusal("due > '2026-03-24'").hasMessageContaining("DATE '2026-03-24'");
        refusal("due > DATE '2026-02-30'").hasMessageContaining("DATE '2026-02-30', which is not valid");
        refusal("due > TIMESTAMP '2026-03-29 02:30 Europe/Berlin'").hasMessageContaining("skip this time");
        refusal("heat").hasMessageContaining("needs true or false");
        refusal("").hasMessageContaining("not valid SQL");
        refusal("heat > 1; DROP TABLE machine").hasMessageContaining("not valid SQL");
    }

    private static List<Integer> matching(String condition)
    {
        Condition.RowTest test = new Condition(condition, ZoneOffset.UTC).bind(new Columns(TABLE, SCHEMA, SCHEMA));
        return IntStream.range(0, ROWS.getPositionCount()).filter(position -> test.matches(ROWS, position)).boxed().toList();
    }

    private static AbstractThrowableAssert<?, ? extends Throwable> refusal(String condition)
    {
        return assertThatThrownBy(() -> matching(condition), "%s", condition);
    }
}
