package dev.tidemark.format.fileindex;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Instants;
import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;

/**
 * The rows of each distinct value of a column in one file. It lists the values, so it answers ranges as well as equality.
 */
record BitmapIndex(ByteBuffer body, DataType.Atomic declared, int rowCount)
{
    static boolean canAnswer(DataType.Atomic type)
    {
        return switch (type.kind()) {
            case BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DATE, TIME, VARCHAR -> true;
            // The index holds microseconds at most
            case TIMESTAMP, TIMESTAMP_LTZ -> type.size() <= 6;
            case CHAR, DECIMAL, BINARY, VARBINARY, VARIANT -> false;
        };
    }

    RoaringBitmap rows(Domain domain)
    {
        int version = body.get();
        if (version != 1 && version != 2) {
            return RoaringBitmap.bitmapOfRange(0, rowCount);
        }
        checkArgument(body.getInt() == rowCount, "a bitmap index does not have the %s rows of its data file", rowCount);
        int distinctValues = body.getInt();
        List<Integer> offsets = new ArrayList<>();
        if (body.get() != 0) {
            int nullOffset = body.getInt();
            if (version == 2) {
                body.getInt();
            }
            if (domain.isNullAllowed()) {
                offsets.add(nullOffset);
            }
        }

        if (version == 1) {
            collect(distinctValues, false, domain, offsets);
        }
        else {
            collectFromBlocks(domain, offsets);
        }

        RoaringBitmap rows = new RoaringBitmap();
        for (int offset : offsets) {
            rows.or(bitmap(offset));
        }
        checkArgument(rows.isEmpty() || Integer.compareUnsigned(rows.last(), rowCount) < 0, "a bitmap index names a row that its data file lacks");
        return rows;
    }

    /**
     * Version 2 sorts the values into blocks behind a directory of first values. Leaves the buffer at the first bitmap.
     */
    private void collectFromBlocks(Domain domain, List<Integer> offsets)
    {
        List<Object> firstValues = new ArrayList<>();
        List<Integer> blockOffsets = new ArrayList<>();
        for (int blocks = body.getInt(); blocks > 0; blocks--) {
            firstValues.add(readValue());
            blockOffsets.add(body.getInt());
        }
        int blocksLength = body.getInt();
        int blocksStart = body.position();
        for (int block = 0; block < firstValues.size(); block++) {
            if (isFloatingPoint() || domain.getValues().overlaps(ValueSet.ofRanges(span(firstValues, block)))) {
                body.position(blocksStart + blockOffsets.get(block));
                collect(body.getInt(), true, domain, offsets);
            }
        }
        body.position(blocksStart + blocksLength);
    }

    private Range span(List<Object> firstValues, int block)
    {
        Type type = declared.storedType();
        if (block + 1 == firstValues.size()) {
            return Range.greaterThanOrEqual(type, firstValues.get(block));
        }
        return Range.range(type, firstValues.get(block), true, firstValues.get(block + 1), false);
    }

    private void collect(int entries, boolean withLengths, Domain domain, List<Integer> offsets)
    {
        for (int entry = 0; entry < entries; entry++) {
            Object value = readValue();
            int offset = body.getInt();
            if (withLengths) {
                body.getInt();
            }
            if (isUnordered(value) || domain.includesNullableValue(value)) {
                offsets.add(offset);
            }
        }
    }

    private RoaringBitmap bitmap(int offset)
    {
        if (offset < 0) {
            return RoaringBitmap.bitmapOf(-1 - offset);
        }
        RoaringBitmap bitmap = new RoaringBitmap();
        try {
            bitmap.deserialize(body.slice(body.position() + offset, body.remaining() - offset));
        }
        catch (IOException e) {
            throw new IllegalArgumentException("a bitmap does not decode: " + e.getMessage());
        }
        checkArgument(bitmap.validate(), "a bitmap is out of order");
        return bitmap;
    }

    private boolean isFloatingPoint()
    {
        return declared.kind() == TypeKind.FLOAT || declared.kind() == TypeKind.DOUBLE;
    }

    /**
     * A domain does not place NaN and the two zeros where SQL's comparisons do, so their rows are always candidates.
     */
    private boolean isUnordered(Object value)
    {
        if (!isFloatingPoint()) {
            return false;
        }
        double number = value instanceof Double wide ? wide : Float.intBitsToFloat((int) (long) value);
        return Double.isNaN(number) || number == 0;
    }

    private Object readValue()
    {
        return switch (declared.kind()) {
            case BOOLEAN -> body.get() != 0;
            case TINYINT -> (long) body.get();
            case SMALLINT -> (long) body.getShort();
            case INT, DATE, FLOAT -> (long) body.getInt();
            case BIGINT -> body.getLong();
            case DOUBLE -> body.getDouble();
            case TIME -> (long) body.getInt() * PICOSECONDS_PER_MILLISECOND;
            case TIMESTAMP, TIMESTAMP_LTZ -> Instants.fromInstant(
                    declared.storedType(), declared.size() <= 3 ? Instant.ofEpochMilli(body.getLong()) : Instants.ofMicros(body.getLong()));
            case VARCHAR -> {
                int length = body.getInt();
                Slice text = Slices.wrappedHeapBuffer(body.slice(body.position(), length));
                body.position(body.position() + length);
                yield text;
            }
            case CHAR, DECIMAL, BINARY, VARBINARY, VARIANT -> throw new IllegalStateException("No bitmap index for " + declared.kind());
        };
    }
}
