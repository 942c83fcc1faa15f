package dev.tidemark.format.file.parquet;

import dev.tidemark.format.memory.Heap;
import io.airlift.slice.Slice;
import io.trino.parquet.DictionaryPage;
import io.trino.parquet.PrimitiveField;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import io.trino.spi.type.FixedWidthType;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;
import static java.lang.Math.clamp;
import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * The bytes that some leaves of one row group decode to, judged without reading a data page.
 * <p>
 * The length of a chunk says little: a dictionary stores a text of 250 KB once for 8,000 rows. So text is measured by the
 * footer's size statistics, or failing those by the longest entry of its dictionary. In a row group of more than four batches
 * the wide rows may also lie together, so there each page is judged on its own, from the offset index.
 */
final class DecodedSizes
{
    private static final int UNEVEN_BATCHES = 4;
    // A batch of nothing but the longest entry is unlikely, and may be this many times too large
    private static final int LONGEST_ENTRY_DISCOUNT = 4;
    // Dictionaries that could not make a batch larger than this are not worth reading
    private static final long HARMLESS_BYTES = 64 * 1024;

    private final RowGroup group;
    private final int rowCount;
    private final List<Pages> unevenLeaves = new ArrayList<>();
    private double evenRowBytes;

    /**
     * The lengths of a dictionary's entries.
     */
    record Entries(int average, int longest)
    {
        static final Entries NONE = new Entries(0, 0);

        static Entries of(DictionaryPage dictionary)
        {
            Slice bytes = dictionary.getSlice();
            int longest = 0;
            int offset = 0;
            for (int entry = 0; entry < dictionary.getDictionarySize(); entry++) {
                int length = bytes.getInt(offset);
                checkArgument(length >= 0 && length <= bytes.length() - offset - Integer.BYTES, "an entry runs past the end of its dictionary");
                longest = max(longest, length);
                offset += Integer.BYTES + length;
            }
            return new Entries(offset / max(1, dictionary.getDictionarySize()), longest);
        }
    }

    interface Dictionaries
    {
        Entries of(LeafDecoder leaf)
                throws IOException;
    }

    /**
     * @param firstRows of each page, and then the row count
     * @param bytesBefore the decoded bytes of the leaf that lie before each of those rows
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Pages(long[] firstRows, double[] bytesBefore)
    {
        double bytesBefore(int row)
        {
            int page = Arrays.binarySearch(firstRows, row);
            if (page >= 0) {
                return bytesBefore[page];
            }
            int next = -page - 1;
            return bytesBefore[next] - (bytesBefore[next] - bytesBefore[next - 1]) * (firstRows[next] - row) / (firstRows[next] - firstRows[next - 1]);
        }
    }

    /**
     * @param perRow decoded bytes that are the same for every row
     * @param inPages the other decoded bytes of the chunk, which are spread evenly over its pages because a writer ends a page at a size
     */
    private record Leaf(PrimitiveField field, double perRow, double inPages, boolean measured) {}

    DecodedSizes(RowGroup group, List<LeafDecoder> decoders, Dictionaries dictionaries)
            throws IOException
    {
        this.group = group;
        this.rowCount = group.end() - group.start();
        List<Leaf> leaves = new ArrayList<>();
        for (LeafDecoder decoder : decoders) {
            leaves.add(measure(decoder, dictionaries));
        }
        long evenBytes = UNEVEN_BATCHES * Heap.BATCH_BYTES;
        boolean large = leaves.stream().mapToDouble(Leaf::inPages).sum() > evenBytes;
        long varying = leaves.stream().filter(leaf -> leaf.inPages() > 0).count();
        for (Leaf leaf : leaves) {
            Optional<Pages> pages = large && leaf.inPages() * varying > evenBytes ? pages(leaf) : Optional.empty();
            pages.ifPresent(unevenLeaves::add);
            evenRowBytes += leaf.perRow() + (pages.isPresent() ? 0 : leaf.inPages() / rowCount);
        }
    }

    /**
     * How many rows from a position of the file fit into some bytes: at least one, and none beyond the row group.
     */
    int rowsWithin(int position, int maxRows, long maxBytes)
    {
        int first = position - group.start();
        int rows = min(maxRows, rowCount - first);
        for (double bytes = bytes(first, rows); rows > 1 && bytes > maxBytes; bytes = bytes(first, rows)) {
            // At most a half at a time where pages differ, since the wide rows may be the last
            rows = clamp((long) (rows * (maxBytes / bytes)), unevenLeaves.isEmpty() ? 1 : rows / 2, rows - 1);
        }
        return rows;
    }

    private double bytes(int first, int rows)
    {
        double bytes = evenRowBytes * rows;
        for (Pages pages : unevenLeaves) {
            bytes += pages.bytesBefore(first + rows) - pages.bytesBefore(first);
        }
        return bytes;
    }

    private Leaf measure(LeafDecoder decoder, Dictionaries dictionaries)
            throws IOException
    {
        PrimitiveField field = decoder.field();
        ColumnChunkMetadata chunk = group.chunk(field.getId());
        boolean repeated = field.getRepetitionLevel() > 0;
        double values = max(chunk.getValueCount(), rowCount);
        // A nested value has two levels beside it
        int levelBytes = ChunkPages.isFlat(field) ? 0 : 2 * Integer.BYTES;
        double slots = values * ((field.getType() instanceof FixedWidthType fixed ? fixed.getFixedSize() : Integer.BYTES) + levelBytes);
        double perRow = repeated ? 0 : slots / rowCount;
        double inPages = repeated ? slots : 0;
        if (field.getType() instanceof FixedWidthType) {
            return new Leaf(field, perRow, inPages, false);
        }
        if (chunk.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BINARY) {
            return new Leaf(field, perRow + values * chunk.getPrimitiveType().getTypeLength() / rowCount, inPages, false);
        }
        long text = group.textBytes(field.getId());
        if (text >= 0) {
            return new Leaf(field, perRow, inPages + text, true);
        }
        inPages += chunk.getTotalUncompressedSize();
        if (chunk.getEncodings().stream().noneMatch(Encoding::usesDictionary) || values * chunk.getTotalUncompressedSize() <= HARMLESS_BYTES) {
            return new Leaf(field, perRow, inPages, false);
        }
        Entries entries = dictionaries.of(decoder);
        double shared = values * max(entries.average(), entries.longest() / LONGEST_ENTRY_DISCOUNT);
        return new Leaf(field, perRow + shared / rowCount, inPages, false);
    }

    private Optional<Pages> pages(Leaf leaf)
            throws IOException
    {
        OffsetIndex index = group.storedOffsetIndex(leaf.field().getId()).orElse(null);
        if (index == null || index.getPage_locationsSize() == 0) {
            return Optional.empty();
        }
        int count = index.getPage_locationsSize();
        boolean measured = leaf.measured() && index.getUnencoded_byte_array_data_bytesSize() == count;
        double unmeasured = leaf.inPages() - (measured ? group.textBytes(leaf.field().getId()) : 0);
        long[] firstRows = new long[count + 1];
        double[] bytesBefore = new double[count + 1];
        for (int page = 0; page < count; page++) {
            firstRows[page + 1] = page + 1 < count ? index.getPage_locations().get(page + 1).getFirst_row_index() : rowCount;
            if (firstRows[page + 1] <= firstRows[page]) {
                return Optional.empty();
            }
            bytesBefore[page + 1] = bytesBefore[page] + unmeasured / count + (measured ? max(0, index.getUnencoded_byte_array_data_bytes().get(page)) : 0);
        }
        return Optional.of(new Pages(firstRows, bytesBefore));
    }
}
