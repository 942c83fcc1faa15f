package dev.tidemark.format.file;

import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Optional;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * Numbers in as few whole bytes each as their spread allows: the distance from a base, or the place in a table of up to 256 values.
 * Whole bytes widen again in loops that the JVM turns into vector instructions, several times faster than any Parquet encoding decodes.
 * <p>
 * In the methods that read, {@code positions} count from {@code from}, and null stands for the next {@code count} rows.
 */
sealed interface NarrowNumbers
{
    int TABLE_SIZE = 256;

    long[] longs(int from, int @Nullable [] positions, int count);

    /**
     * Only for numbers that were ints.
     */
    default int[] ints(int from, int @Nullable [] positions, int count)
    {
        long[] longs = longs(from, positions, count);
        int[] ints = new int[count];
        for (int i = 0; i < count; i++) {
            ints[i] = (int) longs[i];
        }
        return ints;
    }

    long retainedBytes();

    /**
     * Empty unless it takes fewer bytes a value than {@code width}.
     */
    static Optional<NarrowNumbers> of(long[] values, int count, int width)
    {
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = 0; i < count; i++) {
            least = Math.min(least, values[i]);
            most = Math.max(most, values[i]);
        }
        int spreadBits = Long.SIZE - Long.numberOfLeadingZeros(most - least);
        // Java's small types are signed, so the base lies in the middle. Sums that overflow still come out right.
        if (spreadBits <= Byte.SIZE) {
            return Optional.of(Bytes.of(values, count, least - Byte.MIN_VALUE));
        }
        if (spreadBits <= Short.SIZE) {
            return Optional.of(Shorts.of(values, count, least - Short.MIN_VALUE));
        }
        Optional<NarrowNumbers> listed = Listed.of(values, count);
        if (listed.isEmpty() && spreadBits <= Integer.SIZE && width > Integer.BYTES) {
            return Optional.of(Ints.of(values, count, least - Integer.MIN_VALUE));
        }
        return listed;
    }

    final class Bytes
            implements NarrowNumbers
    {
        private final long base;
        private final byte[] distances;

        private Bytes(long base, byte[] distances)
        {
            this.base = base;
            this.distances = distances;
        }

        static NarrowNumbers of(long[] values, int count, long base)
        {
            byte[] distances = new byte[count];
            for (int i = 0; i < count; i++) {
                distances[i] = (byte) (values[i] - base);
            }
            return new Bytes(base, distances);
        }

        @Override
        public long[] longs(int from, int @Nullable [] positions, int count)
        {
            long[] values = new long[count];
            for (int i = 0; i < count; i++) {
                values[i] = base + distances[from + (positions == null ? i : positions[i])];
            }
            return values;
        }

        @Override
        public int[] ints(int from, int @Nullable [] positions, int count)
        {
            int intBase = (int) base;
            int[] values = new int[count];
            for (int i = 0; i < count; i++) {
                values[i] = intBase + distances[from + (positions == null ? i : positions[i])];
            }
            return values;
        }

        @Override
        public long retainedBytes()
        {
            return sizeOf(distances);
        }
    }

    final class Shorts
            implements NarrowNumbers
    {
        private final long base;
        private final short[] distances;

        private Shorts(long base, short[] distances)
        {
            this.base = base;
            this.distances = distances;
        }

        static NarrowNumbers of(long[] values, int count, long base)
        {
            short[] distances = new short[count];
            for (int i = 0; i < count; i++) {
                distances[i] = (short) (values[i] - base);
            }
            return new Shorts(base, distances);
        }

        @Override
        public long[] longs(int from, int @Nullable [] positions, int count)
        {
            long[] values = new long[count];
            for (int i = 0; i < count; i++) {
                values[i] = base + distances[from + (positions == null ? i : positions[i])];
            }
            return values;
        }

        @Override
        public int[] ints(int from, int @Nullable [] positions, int count)
        {
            int intBase = (int) base;
            int[] values = new int[count];
            for (int i = 0; i < count; i++) {
                values[i] = intBase + distances[from + (positions == null ? i : positions[i])];
            }
            return values;
        }

        @Override
        public long retainedBytes()
        {
            return sizeOf(distances);
        }
    }

    final class Ints
            implements NarrowNumbers
    {
        private final long base;
        private final int[] distances;

        private Ints(long base, int[] distances)
        {
            this.base = base;
            this.distances = distances;
        }

        static NarrowNumbers of(long[] values, int count, long base)
        {
            int[] distances = new int[count];
            for (int i = 0; i < count; i++) {
                distances[i] = (int) (values[i] - base);
            }
            return new Ints(base, distances);
        }

        @Override
        public long[] longs(int from, int @Nullable [] positions, int count)
        {
            long[] values = new long[count];
            for (int i = 0; i < count; i++) {
                values[i] = base + distances[from + (positions == null ? i : positions[i])];
            }
            return values;
        }

        @Override
        public long retainedBytes()
        {
            return sizeOf(distances);
        }
    }

    final class Listed
            implements NarrowNumbers
    {
        private final long[] table;
        private final byte[] places;

        private Listed(long[] table, byte[] places)
        {
            this.table = table;
            this.places = places;
        }

        static Optional<NarrowNumbers> of(long[] values, int count)
        {
            Long2IntOpenHashMap known = new Long2IntOpenHashMap(2 * TABLE_SIZE);
            known.defaultReturnValue(-1);
            long[] table = new long[TABLE_SIZE];
            byte[] places = new byte[count];
            for (int i = 0; i < count; i++) {
                int place = known.get(values[i]);
                if (place < 0) {
                    place = known.size();
                    if (place == TABLE_SIZE) {
                        return Optional.empty();
                    }
                    known.put(values[i], place);
                    table[place] = values[i];
                }
                places[i] = (byte) place;
            }
            return Optional.of(new Listed(Arrays.copyOf(table, known.size()), places));
        }

        @Override
        public long[] longs(int from, int @Nullable [] positions, int count)
        {
            long[] values = new long[count];
            for (int i = 0; i < count; i++) {
                values[i] = table[places[from + (positions == null ? i : positions[i])] & 0xFF];
            }
            return values;
        }

        @Override
        public long retainedBytes()
        {
            return sizeOf(table) + sizeOf(places);
        }
    }
}
