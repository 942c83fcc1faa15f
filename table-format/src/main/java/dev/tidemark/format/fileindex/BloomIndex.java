package dev.tidemark.format.fileindex;

import dev.tidemark.format.type.DataType;
import io.airlift.slice.Slice;
import io.airlift.slice.XxHash64;
import io.trino.spi.predicate.Domain;

import java.nio.ByteBuffer;
import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * A bloom filter over all values of a column in one file.
 */
final class BloomIndex
{
    // A false-positive rate of 1e-300 needs about this many
    private static final int MAX_HASH_FUNCTIONS = 1000;

    private final DataType.Atomic type;
    private final int hashFunctions;
    private final ByteBuffer bits;

    BloomIndex(ByteBuffer body, DataType.Atomic type)
    {
        this.type = type;
        this.hashFunctions = body.getInt();
        this.bits = body.slice();
        checkArgument(hashFunctions > 0 && hashFunctions <= MAX_HASH_FUNCTIONS && bits.hasRemaining(), "a bloom filter has %s hash functions", hashFunctions);
    }

    static boolean canAnswer(DataType.Atomic type, Domain domain)
    {
        if (domain.isNullAllowed() || !domain.getValues().isDiscreteSet()) {
            return false;
        }
        List<Object> values = domain.getValues().getDiscreteSet();
        return switch (type.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT, DATE, TIME, TIMESTAMP, TIMESTAMP_LTZ, VARCHAR, BINARY, VARBINARY -> true;
            // The two zeros are equal and hash differently
            case FLOAT -> values.stream().noneMatch(value -> Float.intBitsToFloat((int) (long) value) == 0);
            case DOUBLE -> values.stream().noneMatch(value -> (double) value == 0);
            // ORC drops the trailing blanks of a CHAR after it was indexed
            case CHAR, BOOLEAN, DECIMAL, VARIANT -> false;
        };
    }

    boolean mayContainAny(Domain domain)
    {
        return domain.getValues().getDiscreteSet().stream().mapToLong(value -> hash(IndexedValues.of(type, value))).anyMatch(this::mayContain);
    }

    private boolean mayContain(long hash)
    {
        long bitCount = (long) bits.remaining() * Byte.SIZE;
        for (int function = 1; function <= hashFunctions; function++) {
            int bit = bit(hash, function, bitCount);
            if ((bits.get(bit / Byte.SIZE) & (1 << (bit % Byte.SIZE))) == 0) {
                return false;
            }
        }
        return true;
    }

    /**
     * @param value as {@link IndexedValues} gives it
     */
    static long hash(Object value)
    {
        return value instanceof Slice bytes ? XxHash64.hash(bytes) : mix((long) value);
    }

    /**
     * @param function counted from 1
     */
    static int bit(long hash, int function, long bitCount)
    {
        int combined = (int) hash + function * (int) (hash >>> 32);
        return (int) ((combined < 0 ? ~combined : combined) % bitCount);
    }

    /**
     * Thomas Wang's 64-bit mix, with the arithmetic shifts that Paimon uses.
     */
    private static long mix(long value)
    {
        long hash = (value << 21) - value - 1;
        hash = (hash ^ (hash >> 24)) * 265;
        hash = (hash ^ (hash >> 14)) * 21;
        hash ^= hash >> 28;
        return hash + (hash << 31);
    }
}
