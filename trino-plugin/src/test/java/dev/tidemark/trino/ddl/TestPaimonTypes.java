package dev.tidemark.trino.ddl;

import dev.tidemark.format.type.TypeJson;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TimeType.createTimeType;
import static io.trino.spi.type.TimestampType.createTimestampType;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.UuidType.UUID;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.spi.type.VarcharType.createVarcharType;
import static io.trino.spi.type.VariantType.VARIANT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestPaimonTypes
{
    @Test
    void testTypesThatPaimonLacksAreWidened()
    {
        assertThat(PaimonTypes.substitute(createVarcharType(5))).isEmpty();
        assertThat(PaimonTypes.substitute(createVarcharType(0))).hasValue(VARCHAR);
        assertThat(PaimonTypes.substitute(new ArrayType(createTimeType(0)))).hasValue(new ArrayType(createTimeType(3)));
    }

    @Test
    void testTypesWithoutParameters()
    {
        assertThat(List.<Type>of(BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, DATE, VARIANT))
                .map(type -> TypeJson.describe(PaimonTypes.toDataType(type, () -> 0)))
                .containsExactly("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DATE", "VARIANT");
    }

    @Test
    void testLossIsRefused()
    {
        assertThatThrownBy(() -> PaimonTypes.substitute(createTimeType(6))).hasMessageEndingWith("time(6). Use a precision of at most 3.");
        assertThatThrownBy(() -> PaimonTypes.substitute(createTimestampType(12))).hasMessageEndingWith("Use a precision of at most 9.");
        assertThatThrownBy(() -> PaimonTypes.substitute(UUID)).hasMessage("Type not supported for Paimon: uuid");
    }

    @Test
    void testMembersNeedDistinctNames()
    {
        assertThatThrownBy(() -> PaimonTypes.substitute(RowType.anonymousRow(VARCHAR))).hasMessageStartingWith("Row type field does not have a name");
        assertThatThrownBy(() -> PaimonTypes.substitute(RowType.rowType(RowType.field("a", VARCHAR), RowType.field("A", VARCHAR))))
                .hasMessage("Field name 'a' specified more than once");
    }
}
