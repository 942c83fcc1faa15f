package dev.tidemark.format.file.orc;

import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.memory.Heap;
import io.trino.orc.OrcColumn;
import io.trino.orc.RowGroup;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.apache.orc.OrcProto;

import java.io.IOException;
import java.util.List;
import java.util.Set;

import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * The bytes that a row of some columns decodes to, by the file's statistics. Trino's own figure for a row group is the sum
 * of each column's average value, which counts an array of a million items as one item.
 */
final class RowWidths
{
    private static final int VALUE_BYTES = Long.BYTES + Byte.BYTES;
    // Statistics do not say which rows of a row group are the wide ones, so a group with much text is read in small steps
    private static final long UNEVEN_GROUP_BYTES = 8 * Heap.BATCH_BYTES;
    private static final int UNEVEN_BATCH_ROWS = 32;

    private final IntArrayList columnIds = new IntArrayList();
    private final OrcTail tail;
    private final List<OrcProto.ColumnStatistics> fileStatistics;
    private final List<OrcProto.StripeStatistics> stripeStatistics;
    private long stripeRowBytes;

    RowWidths(OrcTail tail, List<OrcProto.ColumnStatistics> fileStatistics, Set<OrcColumn> columns)
            throws IOException
    {
        this.tail = tail;
        this.fileStatistics = fileStatistics;
        columns.forEach(this::add);
        boolean nested = columnIds.size() > columns.size();
        this.stripeStatistics = nested && tail.footer().getStripes().size() > 1 ? tail.rawStripeStatistics() : List.of();
    }

    void startStripe(int stripe)
    {
        boolean own = stripe < stripeStatistics.size();
        List<OrcProto.ColumnStatistics> statistics = own ? stripeStatistics.get(stripe).getColStatsList() : fileStatistics;
        double bytes = 0;
        for (int index = 0; index < columnIds.size(); index++) {
            if (columnIds.getInt(index) < statistics.size()) {
                OrcProto.ColumnStatistics column = statistics.get(columnIds.getInt(index));
                bytes += (double) column.getNumberOfValues() * VALUE_BYTES + column.getStringStatistics().getSum() + column.getBinaryStatistics().getSum();
            }
        }
        stripeRowBytes = (long) (bytes / max(1, own ? tail.footer().getStripes().get(stripe).getNumberOfRows() : tail.footer().getNumberOfRows()));
    }

    /**
     * How many rows of a group of the current stripe fit into some bytes; perhaps none.
     */
    long rowsWithin(RowGroup group, long maxBytes)
    {
        long fixedBytes = (long) columnIds.size() * VALUE_BYTES;
        long rowBytes = max(max(1, fixedBytes), max(stripeRowBytes, group.getMinAverageRowBytes()));
        boolean uneven = (double) (rowBytes - 2 * fixedBytes) * min(group.getRowCount(), ColumnFile.MAX_BATCH_ROWS) > UNEVEN_GROUP_BYTES;
        return min(maxBytes / rowBytes, uneven ? UNEVEN_BATCH_ROWS : Long.MAX_VALUE);
    }

    private void add(OrcColumn column)
    {
        columnIds.add(column.getColumnId().getId());
        column.getNestedColumns().forEach(this::add);
    }
}
