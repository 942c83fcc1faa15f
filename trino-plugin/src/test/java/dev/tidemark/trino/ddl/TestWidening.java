package dev.tidemark.trino.ddl;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static dev.tidemark.testing.Definitions.type;
import static org.assertj.core.api.Assertions.assertThat;

final class TestWidening
{
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock =
            """
            INT                   | BIGINT                    | true
            BIGINT                | INT                       | false
            INT                   | VARCHAR(11)               | true
            INT                   | VARCHAR(10)               | false
            INT                   | DOUBLE                    | true
            DECIMAL(10, 2)        | DECIMAL(11, 3)            | true
            DECIMAL(10, 2)        | DOUBLE                    | false
            BINARY(4)             | BYTES                     | true
            ARRAY<INT>            | ARRAY<BIGINT>             | true
            MAP<INT, BIGINT>      | MAP<INT, INT>             | false
            ROW<a INT, b DATE>    | ROW<c STRING, A BIGINT>   | true
            ROW<a DECIMAL(10, 2)> | ROW<a DOUBLE>             | false
            """)
    void testWhatSqlMayChange(String from, String to, boolean allowed)
    {
        assertThat(Widening.keepsValues(type(from), type(to))).isEqualTo(allowed);
    }
}
