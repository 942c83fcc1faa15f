package dev.tidemark.writer.change;

import dev.tidemark.Internal;
import dev.tidemark.format.io.Bytes;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.buffer.ImmutableRoaringBitmap;

import java.nio.ByteBuffer;

/**
 * Row positions as a commit message carries them.
 */
@Internal
public final class RowPositions
{
    private RowPositions() {}

    public static Bytes serialize(RoaringBitmap positions)
    {
        positions.runOptimize();
        ByteBuffer buffer = ByteBuffer.allocate(positions.serializedSizeInBytes());
        positions.serialize(buffer);
        return Bytes.copyOf(buffer.array());
    }

    static RoaringBitmap deserialize(Bytes bytes)
    {
        return new ImmutableRoaringBitmap(ByteBuffer.wrap(bytes.toByteArray())).toRoaringBitmap();
    }

    static Bytes union(Bytes left, Bytes right)
    {
        return serialize(RoaringBitmap.or(deserialize(left), deserialize(right)));
    }
}
