package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.type.Decimals;
import io.trino.spi.type.Int128;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.DateType;
import org.apache.parquet.format.DecimalType;
import org.apache.parquet.format.IntType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.MilliSeconds;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

import java.math.BigInteger;
import java.time.Instant;
import java.util.function.Function;

import static dev.tidemark.format.type.BlockConverter.IDENTITY;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_SECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.SECONDS_PER_DAY;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.lang.Math.toIntExact;

/**
 * How Paimon lays an atomic type out in Parquet.
 *
 * @param converter from the stored type to the numbers or bytes that are written
 */
record LeafType(SchemaElement element, BlockConverter converter, PageValues values)
{
    private static final int JULIAN_DAY_OF_1970 = 2_440_588;

    static LeafType of(DataType.Atomic type)
    {
        return switch (type.kind()) {
            case BOOLEAN -> number(element(Type.BOOLEAN), IDENTITY);
            case TINYINT -> number(element(Type.INT32, ConvertedType.INT_8, LogicalType.INTEGER(new IntType((byte) 8, true))), IDENTITY);
            case SMALLINT -> number(element(Type.INT32, ConvertedType.INT_16, LogicalType.INTEGER(new IntType((byte) 16, true))), IDENTITY);
            case INT -> number(element(Type.INT32), IDENTITY);
            case BIGINT -> number(element(Type.INT64), IDENTITY);
            case FLOAT -> number(element(Type.FLOAT), IDENTITY);
            case DOUBLE -> number(element(Type.DOUBLE), IDENTITY);
            case DECIMAL -> decimal(type);
            case CHAR, VARCHAR -> new LeafType(
                    element(Type.BYTE_ARRAY, ConvertedType.UTF8, LogicalType.STRING(new StringType())), IDENTITY, new BinaryValues(BinaryValues.Kind.TEXT));
            case BINARY, VARBINARY -> new LeafType(element(Type.BYTE_ARRAY), IDENTITY, new BinaryValues(BinaryValues.Kind.BYTES));
            case DATE -> number(element(Type.INT32, ConvertedType.DATE, LogicalType.DATE(new DateType())), IDENTITY);
            case TIME -> number(
                    element(Type.INT32, ConvertedType.TIME_MILLIS, LogicalType.TIME(new TimeType(true, TimeUnit.MILLIS(new MilliSeconds())))),
                    BlockConverter.longs(type.storedType(), BIGINT, picos -> picos / PICOSECONDS_PER_MILLISECOND));
            case TIMESTAMP, TIMESTAMP_LTZ -> timestamp(type);
            case VARIANT -> throw new IllegalArgumentException("A variant is a group");
        };
    }

    private static LeafType decimal(DataType.Atomic type)
    {
        LogicalType logical = LogicalType.DECIMAL(new DecimalType(type.scale(), type.size()));
        SchemaElement element = element(type.size() <= 9 ? Type.INT32 : Type.INT64, ConvertedType.DECIMAL, logical);
        element.setPrecision(type.size()).setScale(type.scale());
        if (type.size() <= Decimals.MAX_SHORT_PRECISION) {
            return number(element, IDENTITY);
        }
        int length = BigInteger.TEN.pow(type.size()).bitLength() / Byte.SIZE + 1;
        element.setType(Type.FIXED_LEN_BYTE_ARRAY).setType_length(length);
        Function<Object, @Nullable Object> lastBytes = value -> Slices.wrappedBuffer(((Int128) value).toBigEndianBytes(), Int128.SIZE - length, length);
        return new LeafType(element, BlockConverter.values(type.storedType(), VARBINARY, lastBytes), new BinaryValues(BinaryValues.Kind.DECIMAL));
    }

    private static LeafType timestamp(DataType.Atomic type)
    {
        boolean instant = type.kind() == TypeKind.TIMESTAMP_LTZ;
        io.trino.spi.type.Type stored = type.storedType();
        if (type.size() <= 3) {
            return number(
                    element(Type.INT64, ConvertedType.TIMESTAMP_MILLIS, LogicalType.TIMESTAMP(new TimestampType(instant, TimeUnit.MILLIS(new MilliSeconds())))),
                    BlockConverter.flat(block -> toMillis((LongArrayBlock) block, instant)));
        }
        if (type.size() <= 6) {
            return number(
                    element(Type.INT64, ConvertedType.TIMESTAMP_MICROS, LogicalType.TIMESTAMP(new TimestampType(instant, TimeUnit.MICROS(new MicroSeconds())))),
                    instant ? BlockConverter.values(stored, BIGINT, value -> Instants.toMicros(Instants.toInstant(stored, value))) : IDENTITY);
        }
        BlockConverter converter = BlockConverter.values(stored, VARBINARY, value -> int96(Instants.toInstant(stored, value)));
        return new LeafType(element(Type.INT96), converter, new BinaryValues(BinaryValues.Kind.INT96));
    }

    // The commonest conversion, so it does without a builder
    private static Block toMillis(LongArrayBlock block, boolean instant)
    {
        int count = block.getPositionCount();
        long[] values = block.getRawValues();
        int offset = block.getRawValuesOffset();
        long[] millis = new long[count];
        for (int i = 0; i < count; i++) {
            millis[i] = instant ? unpackMillisUtc(values[offset + i]) : floorDiv(values[offset + i], MICROSECONDS_PER_MILLISECOND);
        }
        return new LongArrayBlock(count, block.getValidityBitmap().map(valid -> {
            long[] words = new long[Bitmap.wordsForBits(count)];
            Bitmap.copyBits(valid.getRawWords(), valid.getRawBitOffset(), words, 0, count);
            return words;
        }), millis);
    }

    private static Slice int96(Instant instant)
    {
        Slice bytes = Slices.allocate(Long.BYTES + Integer.BYTES);
        bytes.setLong(0, floorMod(instant.getEpochSecond(), (long) SECONDS_PER_DAY) * NANOSECONDS_PER_SECOND + instant.getNano());
        bytes.setInt(Long.BYTES, toIntExact(floorDiv(instant.getEpochSecond(), SECONDS_PER_DAY) + JULIAN_DAY_OF_1970));
        return bytes;
    }

    private static LeafType number(SchemaElement element, BlockConverter converter)
    {
        return new LeafType(element, converter, new NumberValues(element.getType()));
    }

    private static SchemaElement element(Type type)
    {
        return new SchemaElement().setType(type);
    }

    private static SchemaElement element(Type type, ConvertedType converted, LogicalType logical)
    {
        return element(type).setConverted_type(converted).setLogicalType(logical);
    }
}
