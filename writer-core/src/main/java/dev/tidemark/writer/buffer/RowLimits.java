package dev.tidemark.writer.buffer;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.FlatSizes.Span;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;

import java.util.List;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;
import static java.lang.Math.min;

/**
 * Refuses rows that are too large to write, and cuts the others into batches before anything copies them.
 */
@Internal
public record RowLimits(TableName table, List<Field> columns)
{
    // A block of Trino, a page of Parquet and a block of Avro are each one Java array
    private static final long FORMAT_BYTES = 2000L << 20;
    // A write holds four copies of a row, and the budget is half of the heap
    private static final long MAX_ROW_BYTES = Heap.BYTES / 8;

    /**
     * At least one span.
     *
     * @param rows the columns of the table
     */
    public List<Span> split(Page rows)
    {
        List<Span> spans = FlatSizes.split(rows, Heap.BATCH_BYTES);
        for (Span span : spans) {
            if (span.bytes() > min(MAX_ROW_BYTES, FORMAT_BYTES) && rows.getChannelCount() == columns.size()) {
                check(span.of(rows), span.bytes());
            }
        }
        return spans;
    }

    private void check(Page row, long bytes)
    {
        if (bytes > MAX_ROW_BYTES) {
            String limit = Heap.describe(MAX_ROW_BYTES);
            throw refusal(row, bytes, "for a row is %s, an eighth of the heap. Shorten the value, or give the JVM a larger heap (-Xmx)".formatted(limit));
        }
        if (FlatSizes.of(row.getBlock(FlatSizes.largestChannel(row))) > FORMAT_BYTES) {
            throw refusal(row, bytes, "for a value is %s. Shorten it".formatted(Heap.describe(FORMAT_BYTES)));
        }
    }

    private TrinoException refusal(Page row, long bytes, String limit)
    {
        int largest = FlatSizes.largestChannel(row);
        String share = Heap.describe(FlatSizes.of(row.getBlock(largest)));
        String message = "A row of %s is too large for table %s: column %s has %s of it, and the limit %s";
        return new TrinoException(PAIMON_INVALID_RECORD, message.formatted(Heap.describe(bytes), table, columns.get(largest).name(), share, limit));
    }
}
