package dev.tidemark.trino;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.row.BinaryRowWriter;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.trino.handle.BucketPartitioning;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonPartitioningHandle;
import dev.tidemark.trino.read.PaimonSplit;
import dev.tidemark.trino.write.StoredPages;
import dev.tidemark.writer.RowRouting;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.connector.BucketFunction;
import io.trino.spi.connector.ConnectorBucketNodeMap;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import static io.trino.spi.type.IntegerType.INTEGER;

/**
 * Decides which writer gets a row, and which node gets a split or a row where a query runs bucket by bucket.
 */
final class PaimonNodePartitioningProvider
        implements ConnectorNodePartitioningProvider
{
    @Override
    public Optional<ConnectorBucketNodeMap> getBucketNodeMapping(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorPartitioningHandle partitioning)
    {
        // The same seed in each query sends a bucket to the node whose merge cache holds it
        return partitioning instanceof BucketPartitioning buckets
                ? Optional.of(ConnectorBucketNodeMap.createBucketNodeMap(buckets.bucketCount()).withCacheKeyHint(buckets.bucketCount()))
                : Optional.empty();
    }

    @Override
    public ToIntFunction<ConnectorSplit> getSplitBucketFunction(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorPartitioningHandle partitioning,
            int bucketCount)
    {
        return split -> ((PaimonSplit) split).splits().getFirst().bucket() % bucketCount;
    }

    @Override
    public BucketFunction getBucketFunction(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorPartitioningHandle partitioning,
            List<Type> types,
            int bucketCount)
    {
        if (partitioning instanceof BucketPartitioning buckets) {
            return router(bucketNumbers(buckets), (page, row) -> INTEGER.getInt(page.getBlock(0), row), bucketCount);
        }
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

    private static UnaryOperator<Page> bucketNumbers(BucketPartitioning buckets)
    {
        StoredPages stored = new StoredPages(buckets.keyFields());
        dev.tidemark.format.row.BucketFunction function = buckets.bucketFunction();
        return page -> {
            Page key = stored.convert(page);
            Block[] columns = IntStream.range(0, key.getChannelCount()).mapToObj(key::getBlock).toArray(Block[]::new);
            int[] numbers = function.buckets(columns, page.getPositionCount(), buckets.bucketCount());
            return new Page(new IntArrayBlock(numbers.length, Optional.empty(), numbers));
        };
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
