package dev.tidemark.format.file.parquet;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.Selections;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

import static com.google.common.base.Preconditions.checkState;

/**
 * Rows of a Parquet file. It remembers what each column has given, since a decoder cannot go back.
 */
final class ParquetBatch
        implements ColumnBatch
{
    private final Decoder decoder;
    private final @Nullable Given[] given;

    interface Decoder
    {
        Block all(int column);

        /**
         * Null unless the rows lie in one chunk of the column cache.
         */
        @Nullable
        Block cached(int column, int[] positions, int count);

        /**
         * Decodes row by row. Null if that would cost as much as the whole batch.
         */
        @Nullable
        Block few(int column, int[] positions, int count);
    }

    /**
     * @param positions null for the whole batch
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Given(Block block, int @Nullable [] positions) {}

    ParquetBatch(int columns, Decoder decoder)
    {
        this.decoder = decoder;
        this.given = new Given[columns];
    }

    @Override
    public Block column(int column)
    {
        Given known = given[column];
        if (known == null) {
            known = new Given(decoder.all(column), null);
            given[column] = known;
        }
        checkState(known.positions() == null, "some rows of the column have been selected");
        return known.block();
    }

    @Override
    public Block select(int column, int[] positions, int count)
    {
        Given known = given[column];
        if (known == null) {
            Block cached = decoder.cached(column, positions, count);
            if (cached != null) {
                return cached;
            }
            Block few = decoder.few(column, positions, count);
            if (few != null) {
                given[column] = new Given(few, Arrays.copyOf(positions, count));
                return few;
            }
        }
        int[] earlier = known == null ? null : known.positions();
        if (known == null || earlier == null) {
            return Selections.select(column(column), positions, count);
        }
        if (count == earlier.length) {
            return known.block();
        }
        int[] places = new int[count];
        int place = 0;
        for (int i = 0; i < count; i++) {
            while (earlier[place] != positions[i]) {
                place++;
            }
            places[i] = place;
        }
        return Selections.select(known.block(), places, count);
    }
}
