package dev.tidemark.reader.evolution;

import com.google.common.math.LongMath;
import dev.tidemark.Api;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.CharType;
import io.trino.spi.type.Type;

import java.time.Instant;
import java.util.List;

import static dev.tidemark.format.type.BlockConverter.IDENTITY;
import static io.airlift.slice.SliceUtf8.countCodePoints;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.Chars.truncateToLengthAndTrimSpaces;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Converts between the values that files hold and those that a query sees. They differ where Paimon does not enforce
 * a declared type: a CHAR may be stored with or without its blanks, and a timestamp with more digits than it declares.
 */
@Api
public final class SqlValues
{
    private static final int NANOSECOND_DIGITS = 9;

    private SqlValues() {}

    public static Block toSql(DataType type, Block stored)
    {
        return toSql(type).convert(stored);
    }

    public static BlockConverter toSql(DataType type)
    {
        return BlockConverter.leaves(type, SqlValues::atomicToSql, DataType::sqlType);
    }

    public static Block toStored(DataType type, Block sql)
    {
        return toStored(type).convert(sql);
    }

    public static BlockConverter toStored(DataType type)
    {
        return BlockConverter.leaves(type, SqlValues::atomicToStored, DataType::storedType);
    }

    /**
     * The stored values that may lie in a domain of SQL values: exactly those if {@link #isExact}, else more.
     */
    public static Domain toStored(DataType type, Domain domain)
    {
        Type stored = type.storedType();
        ValueSet values = domain.getValues();
        if (values.isNone()) {
            return Domain.create(ValueSet.none(stored), domain.isNullAllowed());
        }
        if (values.isAll() || !(type instanceof DataType.Atomic atomic) || !stored.isOrderable()) {
            return Domain.create(ValueSet.all(stored), domain.isNullAllowed());
        }
        if (type.sqlType() instanceof CharType) {
            return Domain.create(values.isDiscreteSet() ? padded(values.getDiscreteSet(), atomic.size()) : ValueSet.all(stored), domain.isNullAllowed());
        }
        if (stored.equals(domain.getType()) && atomic.kind() != TypeKind.TIMESTAMP_LTZ) {
            return domain;
        }
        List<Range> ranges = values.getRanges().getOrderedRanges().stream().map(range -> toStored(atomic, range)).toList();
        return Domain.create(ValueSet.ofRanges(ranges), domain.isNullAllowed());
    }

    /**
     * Whether a stored value lies in the converted domain only if its SQL value lies in the original.
     */
    public static boolean isExact(DataType type)
    {
        return type instanceof DataType.Atomic && !(type.sqlType() instanceof CharType) && type.storedType().isOrderable();
    }

    private static BlockConverter atomicToSql(DataType.Atomic type)
    {
        Type stored = type.storedType();
        if (type.sqlType() instanceof CharType text) {
            return BlockConverter.values(stored, text, value -> truncateToLengthAndTrimSpaces((Slice) value, text));
        }
        if (hasHiddenDigits(type)) {
            long unit = unitNanos(type);
            return BlockConverter.values(stored, type.sqlType(), value -> {
                Instant instant = Instants.toInstant(stored, value);
                return Instants.fromInstant(stored, instant.minusNanos(instant.getNano() % unit));
            });
        }
        return IDENTITY;
    }

    private static BlockConverter atomicToStored(DataType.Atomic type)
    {
        if (type.kind() == TypeKind.TIMESTAMP_LTZ) {
            return BlockConverter.values(type.sqlType(), type.storedType(), value -> inUtc(type, value));
        }
        // The bytes stay, but a map has to be rebuilt to hash its keys as varchar
        return type.sqlType() instanceof CharType ? block -> block : IDENTITY;
    }

    private static Range toStored(DataType.Atomic type, Range range)
    {
        Type stored = type.storedType();
        Range result = Range.all(stored);
        if (!range.isLowUnbounded()) {
            Object low = inUtc(type, range.getLowBoundedValue());
            if (range.isLowInclusive()) {
                result = Range.greaterThanOrEqual(stored, low);
            }
            else {
                result = Range.greaterThan(stored, lastShownAs(type, low));
            }
        }
        if (!range.isHighUnbounded()) {
            Object high = inUtc(type, range.getHighBoundedValue());
            Range below = range.isHighInclusive() ? Range.lessThanOrEqual(stored, lastShownAs(type, high)) : Range.lessThan(stored, high);
            result = result.intersect(below).orElseThrow();
        }
        return result;
    }

    /**
     * The greatest stored value that a query sees as the given one.
     */
    private static Object lastShownAs(DataType.Atomic type, Object value)
    {
        if (!hasHiddenDigits(type)) {
            return value;
        }
        Type stored = type.storedType();
        return Instants.fromInstant(stored, Instants.toInstant(stored, value).plusNanos(unitNanos(type) - 1));
    }

    private static Object inUtc(DataType.Atomic type, Object value)
    {
        return type.kind() == TypeKind.TIMESTAMP_LTZ ? Instants.fromInstant(type.storedType(), Instants.toInstant(type.storedType(), value)) : value;
    }

    /**
     * A CHAR is stored with any number of trailing blanks, and one of full length with any tail at all.
     */
    private static ValueSet padded(List<Object> values, int length)
    {
        return ValueSet.ofRanges(values.stream()
                .map(Slice.class::cast)
                .map(text -> {
                    String beyond = countCodePoints(text) < length ? "!" : Character.toString(Character.MAX_CODE_POINT);
                    return Range.range(VARCHAR, text, true, utf8Slice(text.toStringUtf8() + beyond), true);
                })
                .toList());
    }

    private static boolean hasHiddenDigits(DataType.Atomic type)
    {
        return (type.kind() == TypeKind.TIMESTAMP || type.kind() == TypeKind.TIMESTAMP_LTZ) && !type.sqlType().equals(type.storedType());
    }

    private static long unitNanos(DataType.Atomic type)
    {
        return LongMath.pow(10, NANOSECOND_DIGITS - type.size());
    }
}
