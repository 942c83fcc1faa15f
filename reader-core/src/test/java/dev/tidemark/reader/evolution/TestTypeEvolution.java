package dev.tidemark.reader.evolution;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.PlainValues;
import io.trino.spi.block.Block;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.testing.Definitions.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * How a value of an old file reads after its column has changed its type.
 */
final class TestTypeEvolution
{
    @Test
    void testNumbersWrapRoundOrBecomeNull()
    {
        assertThat(read("INT", "BIGINT", -7)).isEqualTo(-7L);
        assertThat(read("INT", "TINYINT", 200)).isEqualTo(-56L);
        assertThat(read("DOUBLE", "INT", -2.9)).isEqualTo(-2L);
        assertThat(read("DECIMAL(5, 3)", "DECIMAL(30, 2)", new BigDecimal("1.005"))).isEqualTo(new BigDecimal("1.01"));
        assertThat(read("INT", "DECIMAL(4, 2)", 100)).isNull();
        assertThat(read("INT", "BOOLEAN", 2)).isEqualTo(true);
        assertThat(read("BOOLEAN", "INT", true)).isEqualTo(1L);
    }

    @Test
    void testText()
    {
        assertThat(read("STRING", "VARCHAR(2)", "äöü")).isEqualTo("äö");
        assertThat(read("INT", "STRING", 42)).isEqualTo("42");
        assertThat(read("STRING", "INT", "42")).isEqualTo(42L);
        assertThat(read("STRING", "INT", null)).isNull();
        assertThat(read("DATE", "STRING", LocalDate.parse("2026-03-01"))).isEqualTo("2026-03-01");
    }

    @Test
    void testTimes()
    {
        LocalDateTime time = LocalDateTime.parse("2026-03-01T14:30:15.987654");
        assertThat(read("TIMESTAMP(6)", "TIMESTAMP(3)", time)).isEqualTo(LocalDateTime.parse("2026-03-01T14:30:15.987"));
        assertThat(read("TIMESTAMP(6)", "TIMESTAMP(9)", time)).isEqualTo(time);
        assertThat(read("TIMESTAMP(6)", "DATE", time)).isEqualTo(time.toLocalDate());
    }

    @Test
    void testElementsAreCast()
    {
        assertThat(read("ARRAY<INT>", "ARRAY<STRING>", row(1, null))).isEqualTo(row("1", null));
        assertThat(read("MAP<STRING, INT>", "MAP<STRING, DOUBLE>", Map.of("a", 1))).isEqualTo(Map.of("a", 1.0));
    }

    @Test
    void testMembersOfARowGoByTheirIds()
    {
        DataType written = type("ROW<a INT, b INT, c INT>");
        // c has moved to the front and changed its type, a is renamed, and b was dropped and added again
        DataType now = new DataType.RowOf(List.of(new Field(2, "c", type("STRING")), new Field(0, "first", type("INT")), new Field(3, "b", type("INT"))), true);
        assertThat(read(written, now, row(1, 2, 3))).isEqualTo(row("3", 1, null));
        assertThat(read(written, now, null)).isNull();
    }

    @Test
    void testOnlyTheMembersThatAreReadAreDecoded()
    {
        DataType.RowOf written = (DataType.RowOf) type("ROW<a INT, b INT, c INT>");
        DataType onlyLast = new DataType.RowOf(List.of(written.fields().getLast()), true);
        assertThat(TypeEvolution.prune(written, List.of(onlyLast))).isEqualTo(onlyLast);

        // One member is needed to tell whether the row is null
        DataType onlyAdded = new DataType.RowOf(List.of(new Field(3, "d", type("INT"))), true);
        assertThat(TypeEvolution.prune(written, List.of(onlyAdded))).isEqualTo(type("ROW<a INT>"));
    }

    @Test
    void testChangeWithoutACastNamesTheColumn()
    {
        assertThatThrownBy(() -> read("DATE", "BOOLEAN", null)).hasMessageContaining("from date to boolean of column c is not supported");
    }

    private static Object read(String written, String now, Object value)
    {
        return read(type(written), type(now), value);
    }

    private static Object read(DataType written, DataType now, Object value)
    {
        Block block = TypeEvolution.converter(written, now, "column c").convert(PlainValues.block(written.storedType(), row(value)));
        return PlainValues.read(now.storedType(), block, 0);
    }
}
