package dev.tidemark.reader.aggregate;

import dev.tidemark.format.type.TypeKind;
import io.airlift.slice.Slice;
import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.hll.HllUnion;
import org.apache.datasketches.hll.TgtHllType;
import org.apache.datasketches.theta.ThetaSetOperation;
import org.apache.datasketches.theta.ThetaUnion;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.longlong.Roaring64Bitmap;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

import static io.airlift.slice.Slices.wrappedBuffer;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

/**
 * Unions of serialised bitmaps and sketches. A query sees the bytes, so the order of operands and the output forms are Paimon's.
 */
final class SerializedSets
{
    private static final int THETA_SAMPLING_PROBABILITY_OFFSET = 12;

    private SerializedSets() {}

    interface Operator
    {
        byte[] apply(byte[] left, byte[] right)
                throws IOException;
    }

    static Fold union(Declaration column, Operator operator)
    {
        return Fold.<Slice>of(column, TypeKind.VARBINARY, (left, right) -> {
            try {
                return wrappedBuffer(operator.apply(left.getBytes(), right.getBytes()));
            }
            catch (IOException | RuntimeException e) {
                throw new IllegalArgumentException("a value is not in the function's serialised form (%s)".formatted(e), e);
            }
        });
    }

    static byte[] unionRoaring32(byte[] left, byte[] right)
            throws IOException
    {
        RoaringBitmap union = readRoaring32(left);
        union.or(readRoaring32(right));
        union.runOptimize();
        ByteBuffer bytes = ByteBuffer.allocate(union.serializedSizeInBytes());
        union.serialize(bytes);
        return bytes.array();
    }

    static byte[] unionRoaring64(byte[] left, byte[] right)
            throws IOException
    {
        Roaring64Bitmap union = readRoaring64(left);
        union.or(readRoaring64(right));
        union.runOptimize();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        union.serialize(new DataOutputStream(bytes));
        return bytes.toByteArray();
    }

    static byte[] unionHyperLogLog(byte[] left, byte[] right)
    {
        HllUnion union = HllUnion.heapify(right);
        union.update(HllSketch.heapify(left));
        return union.getResult(TgtHllType.HLL_4).toCompactByteArray();
    }

    static byte[] unionTheta(byte[] left, byte[] right)
    {
        ThetaUnion union = ThetaSetOperation.builder().buildUnion();
        union.union(MemorySegment.ofArray(left));
        union.union(MemorySegment.ofArray(right));
        byte[] bytes = union.getResult().toByteArray();
        // Paimon's DataSketches 4 fills a field of the longer preambles that later releases leave at zero
        if (bytes[0] > 1) {
            ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).putFloat(THETA_SAMPLING_PROBABILITY_OFFSET, 1);
        }
        return bytes;
    }

    private static RoaringBitmap readRoaring32(byte[] bytes)
            throws IOException
    {
        RoaringBitmap bitmap = new RoaringBitmap();
        bitmap.deserialize(ByteBuffer.wrap(bytes));
        return bitmap;
    }

    private static Roaring64Bitmap readRoaring64(byte[] bytes)
            throws IOException
    {
        Roaring64Bitmap bitmap = new Roaring64Bitmap();
        bitmap.deserialize(new DataInputStream(new ByteArrayInputStream(bytes)));
        return bitmap;
    }
}
