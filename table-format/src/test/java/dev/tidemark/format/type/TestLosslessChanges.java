package dev.tidemark.format.type;

import dev.tidemark.format.type.DataType.Atomic;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static dev.tidemark.testing.Definitions.type;
import static org.assertj.core.api.Assertions.assertThat;

final class TestLosslessChanges
{
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock =
            """
            INT            | BIGINT         | SMALLINT
            INT            | VARCHAR(11)    | VARCHAR(10)
            INT            | DECIMAL(12, 2) | DECIMAL(11, 2)
            INT            | DOUBLE         | FLOAT
            SMALLINT       | FLOAT          | CHAR(9)
            BIGINT         | DECIMAL(19, 0) | DOUBLE
            DECIMAL(10, 2) | DECIMAL(11, 3) | DECIMAL(20, 1)
            DECIMAL(15, 2) | DOUBLE         | FLOAT
            DECIMAL(16, 2) | DECIMAL(16, 2) | DOUBLE
            FLOAT          | DOUBLE         | DECIMAL(38, 10)
            CHAR(3)        | VARCHAR(3)     | VARCHAR(2)
            VARCHAR(3)     | STRING         | CHAR(3)
            BINARY(4)      | VARBINARY(4)   | BINARY(5)
            TIMESTAMP(3)   | TIMESTAMP(6)   | TIMESTAMP_LTZ(6)
            """)
    void testChanges(String from, String lossless, String lossy)
    {
        assertThat(LosslessChanges.isLossless((Atomic) type(from), (Atomic) type(lossless))).isTrue();
        assertThat(LosslessChanges.isLossless((Atomic) type(from), (Atomic) type(lossy))).isFalse();
    }
}
