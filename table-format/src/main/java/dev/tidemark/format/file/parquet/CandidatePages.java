package dev.tidemark.format.file.parquet;

import io.trino.parquet.BloomFilterStore;
import io.trino.parquet.PrimitiveField;
import io.trino.parquet.metadata.ColumnChunkMetadata;
import io.trino.parquet.predicate.TupleDomainParquetPredicate;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.api.Binary;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static org.joda.time.DateTimeZone.UTC;

/**
 * The rows of a row group that its statistics, bloom filter and page index leave for a filter on one column.
 */
final class CandidatePages
{
    private static final int MAX_BLOOM_PROBES = 1000;

    private CandidatePages() {}

    static RoaringBitmap find(RowGroup group, PrimitiveField field, Domain filter)
            throws IOException
    {
        ColumnChunkMetadata chunk = group.chunk(field.getId());
        Domain values = domain(group, field, chunk.getValueCount(), chunk.getStatistics());
        if (!filter.overlaps(values) || !passesBloomFilter(group, field, filter)) {
            return new RoaringBitmap();
        }
        RoaringBitmap rows = RoaringBitmap.bitmapOfRange(group.start(), group.end());
        if (filter.contains(values) || group.end() - group.start() == 1) {
            return rows;
        }
        Optional<ColumnIndex> bounds = group.columnIndex(field.getId());
        Optional<OffsetIndex> pages = bounds.isPresent() ? group.offsetIndex(field.getId()) : Optional.empty();
        if (bounds.isPresent() && pages.isPresent()) {
            removePages(rows, group, field, filter, bounds.get(), pages.get());
        }
        return rows;
    }

    private static void removePages(RoaringBitmap rows, RowGroup group, PrimitiveField field, Domain filter, ColumnIndex bounds, OffsetIndex pages)
            throws IOException
    {
        List<Boolean> nullPages = bounds.getNullPages();
        List<ByteBuffer> minimums = bounds.getMinValues();
        List<ByteBuffer> maximums = bounds.getMaxValues();
        List<Long> nullCounts = bounds.getNullCounts();
        for (int page = 0; page < pages.getPageCount(); page++) {
            long first = pages.getFirstRowIndex(page);
            long end = pages.getLastRowIndex(page, group.end() - group.start()) + 1;
            Domain values = Domain.onlyNull(field.getType());
            if (!nullPages.get(page)) {
                Statistics<?> statistics = Statistics.getBuilderForReading(field.getDescriptor().getPrimitiveType())
                        .withMin(Binary.fromConstantByteBuffer(minimums.get(page)).getBytes())
                        .withMax(Binary.fromConstantByteBuffer(maximums.get(page)).getBytes())
                        .withNumNulls(nullCounts == null ? -1 : nullCounts.get(page))
                        .build();
                values = domain(group, field, end - first, statistics);
            }
            if (!filter.overlaps(values)) {
                rows.remove(group.start() + first, group.start() + end);
            }
        }
    }

    private static boolean passesBloomFilter(RowGroup group, PrimitiveField field, Domain filter)
    {
        ColumnChunkMetadata chunk = group.chunk(field.getId());
        // SQL's two zeros are equal, but hash apart
        if (!BloomFilterStore.hasBloomFilter(chunk) || TypeUtils.typeHasNaN(field.getType())) {
            return true;
        }
        ColumnDescriptor column = field.getDescriptor();
        TupleDomainParquetPredicate predicate = new TupleDomainParquetPredicate(TupleDomain.withColumnDomains(Map.of(column, filter)), List.of(column), UTC);
        return predicate.matches(new BloomFilterStore(group.input(), group.metadata(), Set.of(chunk.getPath()), Optional.empty()), MAX_BLOOM_PROBES);
    }

    private static Domain domain(RowGroup group, PrimitiveField field, long valueCount, Statistics<?> statistics)
            throws IOException
    {
        return TupleDomainParquetPredicate.getDomain(field.getDescriptor(), field.getType(), valueCount, statistics, group.input().getId(), UTC);
    }
}
