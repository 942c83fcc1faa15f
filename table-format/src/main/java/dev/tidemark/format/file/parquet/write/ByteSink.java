package dev.tidemark.format.file.parquet.write;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

/**
 * A growing, reusable buffer of little-endian values.
 */
final class ByteSink
{
    static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

    private static final int SPARE_BYTES = 2 * Long.BYTES;

    private byte[] bytes = new byte[64];
    private int size;

    /**
     * At least 16 bytes of it lie beyond {@link #size()}, so two whole words can be read or written at any position.
     */
    byte[] array()
    {
        return bytes;
    }

    int size()
    {
        return size;
    }

    void truncate(int newSize)
    {
        size = newSize;
    }

    /**
     * Empties the buffer, and gives up an array that a huge value has made larger than some bytes.
     */
    void clear(long maxKeptBytes)
    {
        size = 0;
        if (bytes.length > maxKeptBytes) {
            bytes = new byte[64];
        }
    }

    /**
     * Appends room, which may replace the array.
     *
     * @return where it starts
     */
    int claim(int length)
    {
        int start = size;
        size = Math.addExact(size, length);
        if (size > bytes.length - SPARE_BYTES) {
            bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, SPARE_BYTES), bytes.length + bytes.length / 2));
        }
        return start;
    }

    void writeByte(int value)
    {
        int start = claim(1);
        bytes[start] = (byte) value;
    }

    void writeVarInt(int value)
    {
        int rest = value;
        for (; rest > 0x7F; rest >>>= 7) {
            writeByte(rest | 0x80);
        }
        writeByte(rest);
    }

    void write(byte[] source, int offset, int length)
    {
        int start = claim(length);
        System.arraycopy(source, offset, bytes, start, length);
    }
}
