package dev.tidemark.format.file.parquet.write;

import dev.tidemark.format.file.Truncation;
import dev.tidemark.format.file.parquet.write.PageValues.PageBounds;
import io.airlift.slice.Slice;
import io.airlift.slice.XxHash64;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;

import static io.airlift.slice.SizeOf.sizeOf;
import static java.lang.Math.toIntExact;

/**
 * Text, bytes, wide decimals and INT96 timestamps. While the chunk has a dictionary, a page holds only the ids of its values.
 */
final class BinaryValues
        extends PageValues
{
    private static final int MAX_BOUND_LENGTH = 128;
    private static final int GROUP = 64;
    private static final int MAX_REMEMBERED_IDS = 1 << 16;

    enum Kind
    {
        TEXT,
        BYTES,
        DECIMAL,
        INT96,
    }

    private final Kind kind;
    private final int header;
    private final PlainTexts plain;
    // Values may be scattered over a large block. A group of them is fetched in loops that are short enough for the cache misses to overlap.
    private final int[] offsets = new int[GROUP];
    private final int[] lengths = new int[GROUP];
    private final long[] heads = new long[GROUP];
    private final long[] tails = new long[GROUP];

    private TextDictionary dictionary;
    private boolean holdsIds;
    // The block that values last came from, how many did, and the id plus one of those of its positions that have been looked up
    private WeakReference<VariableWidthBlock> lastBlock = new WeakReference<>(null);
    private long takenFromLastBlock;
    private int[] idsByPosition = {};
    private int plainBytes;

    BinaryValues(Kind kind)
    {
        this.kind = kind;
        this.header = kind == Kind.TEXT || kind == Kind.BYTES ? Integer.BYTES : 0;
        this.plain = new PlainTexts(header);
        this.dictionary = new TextDictionary(header, 0);
    }

    @Override
    void add(ValueBlock block, int[] positions, int added)
    {
        VariableWidthBlock values = (VariableWidthBlock) block;
        if (holdsIds) {
            reserveIds(count + added);
        }
        int known = holdsIds && isDictionary(values, added) ? addRepeated(values, positions, added) : 0;
        for (int first = known; first < added; first += GROUP) {
            addGroup(values, positions, first, Math.min(GROUP, added - first));
        }
    }

    @Override
    int plainBytes()
    {
        return plainBytes;
    }

    @Override
    void writePlain(ByteSink output)
    {
        plain.writeTo(count, output);
    }

    @Override
    void startDictionary(int maxBytes)
    {
        dictionary = new TextDictionary(header, maxBytes);
        holdsIds = maxBytes > 0;
        lastBlock.clear();
        idsByPosition = new int[0];
    }

    @Override
    boolean findIds()
    {
        return holdsIds;
    }

    @Override
    void leaveDictionary()
    {
        if (holdsIds) {
            holdsIds = false;
            for (int i = 0; i < count; i++) {
                plain.add(dictionary.entries(), ids[i]);
            }
        }
    }

    @Override
    int dictionarySize()
    {
        return dictionary.entries().count();
    }

    @Override
    int dictionaryBytes()
    {
        return dictionary.entries().encodedBytes();
    }

    @Override
    void hashPage(ChunkBloomFilter filter)
    {
        hash(plain, count, filter);
    }

    @Override
    void hashDictionary(int entries, ChunkBloomFilter filter)
    {
        hash(dictionary.entries(), entries, filter);
    }

    @Override
    void writeDictionary(int entries, ByteSink output)
    {
        dictionary.entries().writeTo(entries, output);
    }

    @Override
    Optional<PageBounds> bounds(Consumer<Object> extremes)
    {
        if (kind == Kind.INT96) {
            return Optional.empty();
        }
        PlainTexts texts = holdsIds ? dictionary.entries() : plain;
        boolean[] used = holdsIds ? usedEntries() : null;
        int min = holdsIds ? ids[0] : 0;
        int max = min;
        long minPrefix = prefix(texts, min);
        long maxPrefix = minPrefix;
        for (int i = 0; i < texts.count(); i++) {
            if (used != null && !used[i]) {
                continue;
            }
            long prefix = prefix(texts, i);
            if (prefix > maxPrefix || (prefix == maxPrefix && texts.compare(i, max) > 0)) {
                max = i;
                maxPrefix = prefix;
            }
            else if (prefix < minPrefix || (prefix == minPrefix && texts.compare(i, min) < 0)) {
                min = i;
                minPrefix = prefix;
            }
        }
        extremes.accept(texts.get(min));
        extremes.accept(texts.get(max));
        boolean text = kind == Kind.TEXT;
        Slice least = Truncation.lowerBound(texts.get(min), MAX_BOUND_LENGTH, text);
        // Bytes that begin with 128 times 0xFF have no short upper bound, and the page then has none
        return Truncation.upperBound(texts.get(max), MAX_BOUND_LENGTH, text).map(greatest -> new PageBounds(least.getBytes(), greatest.getBytes()));
    }

    @Override
    int compare(byte[] left, byte[] right)
    {
        return kind == Kind.DECIMAL && left[0] != right[0] ? Byte.compare(left[0], right[0]) : Arrays.compareUnsigned(left, right);
    }

    @Override
    void clearPage(long maxKeptBytes)
    {
        plain.clear(maxKeptBytes);
        plainBytes = 0;
        count = 0;
    }

    @Override
    long retainedBytes()
    {
        return plain.retainedBytes() + dictionary.retainedBytes() + sizeOf(ids) + sizeOf(offsets) + sizeOf(lengths) + sizeOf(heads) + sizeOf(tails)
                + sizeOf(idsByPosition);
    }

    /**
     * Whether more values are taken from a block than it has, so that remembering their ids pays.
     */
    private boolean isDictionary(VariableWidthBlock values, int added)
    {
        if (!lastBlock.refersTo(values)) {
            lastBlock = new WeakReference<>(values);
            takenFromLastBlock = 0;
            idsByPosition = new int[0];
        }
        takenFromLastBlock += added;
        return takenFromLastBlock > values.getPositionCount() && values.getPositionCount() <= MAX_REMEMBERED_IDS;
    }

    /**
     * @return how many values the dictionary had room for
     */
    private int addRepeated(VariableWidthBlock values, int[] positions, int added)
    {
        if (idsByPosition.length == 0) {
            idsByPosition = new int[values.getPositionCount()];
        }
        int[] rawOffsets = values.getRawOffsets();
        int base = values.getRawArrayBase();
        long bytes = plainBytes;
        int done = 0;
        for (; done < added; done++) {
            int position = positions[done];
            if (idsByPosition[position] == 0) {
                int id = dictionary.idOf(values.getSlice(position));
                if (id == TextDictionary.FULL) {
                    break;
                }
                idsByPosition[position] = id + 1;
            }
            ids[count + done] = idsByPosition[position] - 1;
            bytes += header + rawOffsets[base + position + 1] - rawOffsets[base + position];
        }
        plainBytes = toIntExact(bytes);
        count += done;
        return done;
    }

    private void addGroup(VariableWidthBlock values, int[] positions, int first, int size)
    {
        int[] rawOffsets = values.getRawOffsets();
        int base = values.getRawArrayBase();
        byte[] source = values.getRawSlice().byteArray();
        int sourceOffset = values.getRawSlice().byteArrayOffset();
        int bytes = 0;
        for (int i = 0; i < size; i++) {
            int position = base + positions[first + i];
            offsets[i] = sourceOffset + rawOffsets[position];
            lengths[i] = rawOffsets[position + 1] - rawOffsets[position];
            bytes += header + lengths[i];
        }
        plainBytes = Math.addExact(plainBytes, bytes);
        for (int i = 0; i < size; i++) {
            heads[i] = PlainTexts.word(source, offsets[i], lengths[i]);
        }

        int done = holdsIds ? addIds(source, size) : 0;
        count += done;
        if (done < size) {
            leaveDictionary();
            for (int i = done; i < size; i++) {
                plain.add(source, offsets[i], lengths[i]);
            }
            count += size - done;
        }
    }

    /**
     * @return how many values of the group the dictionary had room for
     */
    private int addIds(byte[] source, int size)
    {
        for (int i = 0; i < size; i++) {
            tails[i] = TextDictionary.tail(source, offsets[i], lengths[i]);
        }
        for (int i = 0; i < size; i++) {
            int id = dictionary.idOf(heads[i], tails[i], source, offsets[i], lengths[i]);
            if (id == TextDictionary.FULL) {
                return i;
            }
            ids[count + i] = id;
        }
        return size;
    }

    private boolean[] usedEntries()
    {
        boolean[] used = new boolean[dictionarySize()];
        for (int i = 0; i < count; i++) {
            used[ids[i]] = true;
        }
        return used;
    }

    /**
     * The first eight bytes as a number that orders as the values do, unless it ties.
     */
    private long prefix(PlainTexts texts, int index)
    {
        long bytes = Long.reverseBytes(texts.word(index, 0));
        return kind == Kind.DECIMAL ? bytes : bytes ^ Long.MIN_VALUE;
    }

    private static void hash(PlainTexts texts, int length, ChunkBloomFilter filter)
    {
        for (int i = 0; i < length; i++) {
            filter.add(XxHash64.hash(texts.get(i)));
        }
    }
}
