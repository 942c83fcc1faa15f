package dev.tidemark.reader.evolution;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import io.trino.spi.type.Int128;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static dev.tidemark.testing.Definitions.type;
import static io.airlift.slice.Slices.utf8Slice;
import static org.assertj.core.api.Assertions.assertThat;

final class TestDecimalCasts
{
    @ParameterizedTest
    @CsvSource({"1.255, 126", "-1.255, -126", "9.994, 999", "9.995,", "1e999999999,", "1e-999999999, 0", "0e999999999, 0"})
    void testRoundsHalfUpOrGivesNull(String text, Long unscaled)
    {
        assertThat(cast(DataType.STRING, "DECIMAL(3, 2)", utf8Slice(text))).isEqualTo(unscaled);
    }

    @Test
    void testBetweenShortAndLongDecimals()
    {
        assertThat(cast(type("DECIMAL(18, 1)"), "DECIMAL(19, 2)", -15L)).isEqualTo(Int128.valueOf(-150));
        assertThat(cast(type("DECIMAL(19, 2)"), "DECIMAL(18, 1)", Int128.valueOf(-155))).isEqualTo(-16L);
    }

    private static Object cast(DataType from, String to, Object value)
    {
        return Casts.find(from, (Atomic) type(to)).orElseThrow().apply(value);
    }
}
