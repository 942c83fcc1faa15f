package dev.tidemark.format.file.parquet.write;

import static dev.tidemark.format.file.parquet.write.ByteSink.INTS;

/**
 * Parquet's mix of runs and bit-packed groups of eight, for levels and dictionary ids.
 */
final class HybridEncoder
{
    private static final int GROUP = 8;
    // Short runs save little once compressed, and make decoding slower
    private static final int MIN_RUN = 24;
    // Readers size their buffers by what parquet-java writes
    private static final int MAX_PACKED = 63 * GROUP;

    private HybridEncoder() {}

    static int bitWidth(int maxValue)
    {
        return Integer.SIZE - Integer.numberOfLeadingZeros(maxValue);
    }

    static void encode(int[] values, int count, int bitWidth, ByteSink output)
    {
        int packedStart = 0;
        int position = 0;
        while (position < count) {
            int runEnd = position + 1;
            while (runEnd < count && values[runEnd] == values[position]) {
                runEnd++;
            }
            if (runEnd - position >= MIN_RUN) {
                pack(values, packedStart, position, bitWidth, output);
                writeRun(values[position], runEnd - position, bitWidth, output);
                position = runEnd;
                packedStart = runEnd;
            }
            else {
                // Only the last group of a page may be incomplete, so a run can start only between groups
                position += GROUP;
            }
        }
        pack(values, packedStart, count, bitWidth, output);
    }

    static void writeRun(int value, int length, int bitWidth, ByteSink output)
    {
        output.writeVarInt(length << 1);
        for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
            output.writeByte(value >>> shift);
        }
    }

    private static void pack(int[] values, int from, int to, int bitWidth, ByteSink output)
    {
        for (int start = from; start < to; start += MAX_PACKED) {
            int end = Math.min(to, start + MAX_PACKED);
            int groups = Math.ceilDiv(end - start, GROUP);
            output.writeVarInt(groups << 1 | 1);
            int offset = output.claim(groups * bitWidth);
            byte[] bytes = output.array();
            long word = 0;
            int bits = 0;
            for (int index = start; index < end; index++) {
                word |= (long) values[index] << bits;
                bits += bitWidth;
                if (bits >= Integer.SIZE) {
                    INTS.set(bytes, offset, (int) word);
                    offset += Integer.BYTES;
                    word >>>= Integer.SIZE;
                    bits -= Integer.SIZE;
                }
            }
            for (; offset < output.size(); offset++) {
                bytes[offset] = (byte) word;
                word >>>= Byte.SIZE;
            }
        }
    }
}
