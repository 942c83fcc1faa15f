package dev.tidemark.ingest.file;

import dev.tidemark.ingest.event.Dialect;
import dev.tidemark.ingest.value.Names;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The rows of a CSV file or a worksheet, before anything is known of a header.
 */
interface Cells
        extends Closeable
{
    /**
     * @return null at the end
     */
    @Nullable
    Row next()
            throws IOException;

    Dialect dialect();

    /**
     * @param values plain values, null for an empty cell
     */
    record Row(long line, List<@Nullable Object> values)
    {
        boolean isBlank()
        {
            return values.stream().allMatch(Objects::isNull);
        }

        static long bestHeaderScore(Stream<Row> rows, Names known)
        {
            return rows.limit(Sheet.MAX_ROWS_ABOVE_HEADER).mapToLong(row -> row.headerScore(known)).max().orElse(0);
        }

        /**
         * How well the row would do as a header: by the names that are known, then by its width.
         */
        long headerScore(Names known)
        {
            long matches = values.stream().filter(value -> value instanceof String name && known.contains(name)).distinct().count();
            return (matches << Integer.SIZE) + values.stream().filter(String.class::isInstance).count();
        }
    }
}
