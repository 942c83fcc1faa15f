package dev.tidemark.ingest.value;

import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.testing.Definitions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.math.BigDecimal;
import java.util.Optional;

import static dev.tidemark.testing.Definitions.type;
import static org.assertj.core.api.Assertions.assertThat;

final class TestTypeInference
{
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock =
            """
            INT NOT NULL   | BIGINT         | BIGINT NOT NULL
            BIGINT         | SMALLINT       | BIGINT
            INT            | DECIMAL(5, 2)  | DECIMAL(12, 2)
            DECIMAL(38, 0) | DECIMAL(3, 1)  |
            DECIMAL(10, 2) | DOUBLE         | DOUBLE
            DECIMAL(16, 2) | DOUBLE         |
            SMALLINT       | FLOAT          | DOUBLE
            BIGINT         | DOUBLE         |
            INT            | VARCHAR(11)    |
            STRING         | INT            |
            VARCHAR(3)     | CHAR(5)        | VARCHAR(5)
            FLOAT          | INT            | DOUBLE
            CHAR(5)        | VARCHAR(3)     | VARCHAR(5)
            BINARY(4)      | BYTES          | BYTES
            TIMESTAMP(3)   | TIMESTAMP(6)   | TIMESTAMP(6)
            DATE           | TIMESTAMP(6)   |
            ARRAY<INT>     | ARRAY<BIGINT>  |
            """)
    void testStoredColumnWidensWithoutLoss(String column, String other, String expected)
    {
        assertThat(TypeInference.widen(type(column), type(other))).isEqualTo(Optional.ofNullable(expected).map(Definitions::type));
    }

    @ParameterizedTest
    @CsvSource({"BIGINT, DOUBLE, DOUBLE", "DATE, TIMESTAMP(6), TIMESTAMP(6)", "BIGINT, BOOLEAN, STRING", "DATE, DATE, DATE"})
    void testNewColumnTakesAnyValue(String column, String other, String expected)
    {
        assertThat(TypeInference.unify(type(column), type(other))).isEqualTo(type(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock =
            """
            12                     | CELLS             | BIGINT
            12                     | PLAIN             | STRING
            007                    | CELLS             | STRING
            +4930123               | CELLS             | STRING
            2.5                    | CELLS             | DOUBLE
            2,5                    | CELLS             | STRING
            2,5                    | CONTINENTAL_CELLS | DOUBLE
            12345678901234567890   | CELLS             | DECIMAL(20, 0)
            0.12345678901234567891 | CELLS             | DECIMAL(21, 20)
            TRUE                   | CELLS             | BOOLEAN
            2026-03-24             | CELLS             | DATE
            2026-03-24 08:15       | CELLS             | TIMESTAMP(6)
            """)
    void testTypeOfText(String text, Dialect dialect, String expected)
    {
        assertThat(TypeInference.of(text, dialect)).isEqualTo(type(expected));
    }

    @Test
    void testFractionKeepsAnExactColumnExact()
    {
        assertThat(TypeInference.narrowest(new BigDecimal("0.25"), Dialect.PLAIN, type("BIGINT"))).isEqualTo(type("DECIMAL(3, 2)"));
        assertThat(TypeInference.narrowest(new BigDecimal("0.25"), Dialect.PLAIN, type("FLOAT"))).isEqualTo(type("DOUBLE"));
    }
}
