package dev.tidemark.format.type;

import dev.tidemark.format.row.BinaryRow;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Instant;
import java.util.List;

import static dev.tidemark.testing.Definitions.fields;
import static dev.tidemark.testing.Definitions.type;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static org.assertj.core.api.Assertions.assertThat;

final class TestInstants
{
    @ParameterizedTest
    @CsvSource({"3, 123", "6, 123456", "9, 123456789"})
    void testFinerDigitsAreDropped(int precision, String fraction)
    {
        for (String kind : List.of("TIMESTAMP", "TIMESTAMP_LTZ")) {
            Type type = type("%s(%s)".formatted(kind, precision)).storedType();
            Object value = Instants.fromInstant(type, Instant.parse("1969-12-31T23:59:59.123456789Z"));
            assertThat(Instants.toInstant(type, value)).isEqualTo("1969-12-31T23:59:59.%sZ".formatted(fraction));
        }
    }

    // The name of a partition's folder may spell them
    @Test
    void testBinaryRowKeepsNanosecondsBeyondThePrecision()
    {
        List<Field> fields = fields("t TIMESTAMP_LTZ(6)");
        Object value = LongTimestampWithTimeZone.fromEpochMillisAndFraction(-1, 456_789_000, UTC_KEY);
        assertThat(BinaryRow.of(fields, List.of(value)).values(fields)).containsExactly(value);
    }
}
