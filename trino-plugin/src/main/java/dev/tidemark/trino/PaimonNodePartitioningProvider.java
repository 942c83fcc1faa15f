package dev.tidemark.trino;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonPartitioningHandle;
import dev.tidemark.trino.write.StoredPages;
import dev.tidemark.writer.RowRouting;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.connector.BucketFunction;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.ToIntBiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Decides which writer gets a row.
 */
final class PaimonNodePartitioningProvider
        implements ConnectorNodePartitioningProvider
{
    @Override
    public BucketFunction getBucketFunction(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorPartitioningHandle partitioning,
            List<Type> types,
            int bucketCount)
    {
        PaimonPartitioningHandle handle = (PaimonPartitioningHandle) partitioning;
        TableSchema schema = handle.schema();
        RowRouting routing = RowRouting.of(schema);
        if (routing.isSingleWriter()) {
            return (_, _) -> 0;
        }
        if (!handle.ofRowIds()) {
            return router(new StoredPages(routing.columns())::convert, routing::hash, bucketCount);
        }
        if (!routing.columns().isEmpty()) {
            return router(members(schema, routing.columns()), routing::hash, bucketCount);
        }
        // One writer must see all deletions from a file, and all changes to an index file, which may serve a whole partition
        List<Field> owner = MergeOptions.of(schema).deletionVectors() ? schema.partitionFields() : ImmutableList.of(SplitReader.PATH);
        BinaryRowWriter rows = new BinaryRowWriter(owner);
        ToIntBiFunction<Page, Integer> hash = (page, row) -> rows.hash(IntStream.range(0, owner.size()).mapToObj(page::getBlock).toArray(Block[]::new), row);
        return router(members(schema, owner), hash, bucketCount);
    }

    private static UnaryOperator<Page> members(TableSchema schema, List<Field> members)
    {
        int[] channels = members.stream().mapToInt(HiddenColumns.rowIdFields(schema)::indexOf).toArray();
        return page -> new Page(page.getPositionCount(), RowBlock.getRowFieldsFromBlock(page.getBlock(0)).toArray(Block[]::new)).getColumns(channels);
    }

    /**
     * Trino asks row by row, so the last page is kept in its converted form.
     */
    private static BucketFunction router(UnaryOperator<Page> columns, ToIntBiFunction<Page, Integer> hash, int bucketCount)
    {
        return new BucketFunction()
        {
            private @Nullable Converted last;

            @Override
            public synchronized int getBucket(Page page, int position)
            {
                if (last == null || last.source() != page) {
                    last = new Converted(page, columns.apply(page));
                }
                return Math.floorMod(hash.applyAsInt(last.columns(), position), bucketCount);
            }
        };
    }

    private record Converted(Page source, Page columns) {}
}
