package dev.tidemark.format.fileindex;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Instants;
import io.airlift.slice.Slice;

import java.time.Instant;

import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;

/**
 * Values in the form in which Paimon's indexes hash and store them.
 */
final class IndexedValues
{
    private IndexedValues() {}

    /**
     * @param value a native value of the stored type
     * @return a {@link Slice} for text and bytes, and a {@link Long} for all else
     */
    static Object of(DataType.Atomic type, Object value)
    {
        return switch (type.kind()) {
            case CHAR, VARCHAR, BINARY, VARBINARY, TINYINT, SMALLINT, INT, BIGINT, DATE -> value;
            case BOOLEAN -> (boolean) value ? 1L : 0L;
            // Every NaN becomes the same one
            case FLOAT -> (long) Float.floatToIntBits(Float.intBitsToFloat((int) (long) value));
            case DOUBLE -> Double.doubleToLongBits((double) value);
            case TIME -> (long) value / PICOSECONDS_PER_MILLISECOND;
            case TIMESTAMP, TIMESTAMP_LTZ -> {
                Instant instant = Instants.toInstant(type.storedType(), value);
                yield type.size() <= 3 ? instant.toEpochMilli() : Instants.toMicros(instant);
            }
            case DECIMAL, VARIANT -> throw new IllegalArgumentException("No file index for " + type.kind());
        };
    }
}
