package dev.tidemark.writer.compact;

import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.keys.KeySlots;
import dev.tidemark.reader.keys.KeySorter;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.writer.file.FileStore;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.type.BigintType;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.unsupported;
import static java.lang.Math.min;

/**
 * Orders rows so that those with near values in some columns lie together, which lets statistics skip pages by any of them.
 *
 * @param interleaved whether the columns count alike, along a Z curve, rather than one after the other
 */
record Clustering(List<Field> columns, int[] channels, boolean interleaved)
{
    static Optional<Clustering> of(FileStore store)
    {
        TableSchema schema = store.schema();
        Options options = schema.options();
        String key = OptionKeys.CLUSTERING_COLUMNS.key();
        List<Field> columns = schema.fieldsNamed(OptionKeys.CLUSTERING_COLUMNS.get(options), key);
        // A bucketed table promises the order in which its rows were written
        if (columns.isEmpty() || schema.bucketMode() != BucketMode.UNAWARE) {
            return Optional.empty();
        }
        for (Field column : columns) {
            if (!(column.type() instanceof DataType.Atomic type) || type.kind() == TypeKind.VARIANT) {
                throw unsupported("Option '%s' of table %s names column %s, whose type has no order", key, store.table().name(), column.name());
            }
        }
        String strategy = OptionKeys.CLUSTERING_STRATEGY.get(options);
        return Optional.of(new Clustering(columns, store.layout().channels(columns), columns.size() > 1 && !strategy.equalsIgnoreCase("order")));
    }

    Page sort(Page rows)
    {
        Keys keys = interleaved
                ? Keys.of(BigintType.BIGINT, curve(rows))
                : Keys.of(columns.stream().map(column -> column.type().storedType()).toList(), column -> rows.getBlock(channels[column]));
        KeySlots ranks = KeySorter.sort(keys);
        int[] next = firstRows(ranks);
        int[] order = new int[rows.getPositionCount()];
        for (int row = 0; row < order.length; row++) {
            order[next[ranks.slots()[row]]++] = row;
        }
        return rows.getPositions(order, 0, order.length);
    }

    /**
     * Interleaves the bits of each row's quantile in each column, so that neither units nor skew matter.
     */
    private Block curve(Page rows)
    {
        int count = rows.getPositionCount();
        int dimensions = min(channels.length, Long.SIZE - 1);
        int bits = min(Integer.SIZE - 1, (Long.SIZE - 1) / dimensions);
        long[] codes = new long[count];
        for (int column = 0; column < dimensions; column++) {
            KeySlots ranks = KeySorter.sort(Keys.of(columns.get(column).type().storedType(), rows.getBlock(channels[column])));
            int[] rowsBelow = firstRows(ranks);
            for (int row = 0; row < count; row++) {
                long quantile = ((long) rowsBelow[ranks.slots()[row]] << bits) / count;
                for (int bit = 0; bit < bits; bit++) {
                    codes[row] |= (quantile >>> bit & 1) << (bit * dimensions + dimensions - 1 - column);
                }
            }
        }
        return new LongArrayBlock(count, Optional.empty(), codes);
    }

    private static int[] firstRows(KeySlots ranks)
    {
        int[] first = new int[ranks.keyCount() + 1];
        for (int rank : ranks.slots()) {
            first[rank + 1]++;
        }
        Arrays.parallelPrefix(first, Integer::sum);
        return first;
    }
}
