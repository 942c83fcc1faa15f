package dev.tidemark.format.type;

import dev.tidemark.Api;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.MultisetOf;
import dev.tidemark.format.type.DataType.RowOf;
import dev.tidemark.format.type.DataType.Unsupported;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.CharType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeOperators;
import io.trino.spi.type.VarcharType;

import java.util.function.Function;

import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.CharType.createCharType;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TimeType.TIME_MILLIS;
import static io.trino.spi.type.TimestampType.createTimestampType;
import static io.trino.spi.type.TimestampWithTimeZoneType.createTimestampWithTimeZoneType;
import static io.trino.spi.type.TinyintType.TINYINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.spi.type.VarcharType.createVarcharType;
import static io.trino.spi.type.VariantType.VARIANT;

/**
 * Maps declared types to Trino's.
 */
@Api
public final class TrinoTypes
{
    public static final TypeOperators TYPE_OPERATORS = new TypeOperators();

    private TrinoTypes() {}

    static Type convert(DataType type, Function<Atomic, Type> atomics)
    {
        return switch (type) {
            case Atomic atomic -> atomics.apply(atomic);
            case ArrayOf array -> new ArrayType(convert(array.element(), atomics));
            case MultisetOf multiset -> new MapType(convert(multiset.element(), atomics), INTEGER, TYPE_OPERATORS);
            case MapOf map -> new MapType(convert(map.key(), atomics), convert(map.value(), atomics), TYPE_OPERATORS);
            case RowOf row -> RowType.from(row.fields().stream().map(field -> RowType.field(field.name(), convert(field.type(), atomics))).toList());
            case Unsupported unsupported -> throw unsupported("Paimon type %s is not supported", unsupported.name());
        };
    }

    static Type storedAtomic(Atomic type)
    {
        return switch (type.kind()) {
            case BOOLEAN -> BOOLEAN;
            case TINYINT -> TINYINT;
            case SMALLINT -> SMALLINT;
            case INT -> INTEGER;
            case BIGINT -> BIGINT;
            case FLOAT -> REAL;
            case DOUBLE -> DOUBLE;
            case DECIMAL -> createDecimalType(type.size(), type.scale());
            case CHAR, VARCHAR -> VARCHAR;
            case BINARY, VARBINARY -> VARBINARY;
            case DATE -> DATE;
            case TIME -> TIME_MILLIS;
            case TIMESTAMP -> createTimestampType(storedPrecision(type.size()));
            case TIMESTAMP_LTZ -> createTimestampWithTimeZoneType(storedPrecision(type.size()));
            case VARIANT -> VARIANT;
        };
    }

    static Type sqlAtomic(Atomic type)
    {
        return switch (type.kind()) {
            case TypeKind kind when kind == TypeKind.CHAR && type.size() <= CharType.MAX_LENGTH -> createCharType(type.size());
            case CHAR, VARCHAR -> type.size() <= VarcharType.MAX_LENGTH ? createVarcharType(type.size()) : VARCHAR;
            case TIMESTAMP -> createTimestampType(type.size());
            case TIMESTAMP_LTZ -> createTimestampWithTimeZoneType(type.size());
            default -> storedAtomic(type);
        };
    }

    private static int storedPrecision(int precision)
    {
        return Math.max(3, Math.ceilDiv(precision, 3) * 3);
    }
}
