package dev.tidemark.format.fileindex;

import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.MemoryFiles;
import io.trino.spi.Page;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.predicate.Domain;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFileIndexWriter
{
    private static final int ROWS = 80_000;
    private static final int PAGE_ROWS = 1000;
    private static final TableSchema SCHEMA = Definitions.schema(
            "id BIGINT, few BIGINT", "file-index.bloom-filter.columns=id", "file-index.bitmap.columns=id,few", "file-index.bloom-filter.id.fpp=0.01");

    @Test
    void testBitmapsAreExactAcrossContainersAndBlocks()
            throws IOException
    {
        byte[] index = write(Long.MAX_VALUE);
        for (long row : List.of(0L, 1023L, 1024L, 65_536L, ROWS - 1L)) {
            assertThat(candidates(index, 0, 2 * row).toArray()).containsExactly((int) row);
            assertThat(candidates(index, 0, 2 * row + 1).isEmpty()).isTrue();
        }
        assertThat(candidates(index, 1, 2).toArray()).isEqualTo(IntStream.range(0, ROWS).filter(row -> row % 3 == 2).toArray());
    }

    @Test
    void testLargestIndexesGiveWayAtTheLimit()
            throws IOException
    {
        byte[] index = write(600_000);
        // The bitmap of the ids is gone, and their filter was sized before the file ended
        assertThat(IntStream.range(0, ROWS / 100)).allMatch(step -> candidates(index, 0, 200L * step).getCardinality() == ROWS);
        assertThat(IntStream.range(0, 200).filter(row -> !candidates(index, 0, 2L * row + 1).isEmpty()).count()).isLessThan(20);
        assertThat(candidates(index, 1, 2).getCardinality()).isEqualTo(ROWS / 3);
    }

    private static byte[] write(long maxBytes)
            throws IOException
    {
        FileIndexWriter writer = new FileIndexWriter(SCHEMA, FileFormat.PARQUET, "data-1.parquet", maxBytes);
        for (int start = 0; start < ROWS; start += PAGE_ROWS) {
            long[] ids = LongStream.range(start, start + PAGE_ROWS).map(row -> 2 * row).toArray();
            long[] few = LongStream.range(start, start + PAGE_ROWS).map(row -> row % 3).toArray();
            writer.add(new Page(new LongArrayBlock(PAGE_ROWS, Optional.empty(), ids), new LongArrayBlock(PAGE_ROWS, Optional.empty(), few)));
            assertThat(writer.retainedBytes()).isPositive().isLessThanOrEqualTo(maxBytes);
        }
        FileIndexWriter.Content content = writer.finish().orElseThrow();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        content.writeTo(bytes);
        assertThat(content.length()).isEqualTo(bytes.size());
        return bytes.toByteArray();
    }

    private static RoaringBitmap candidates(byte[] index, int column, long value)
    {
        return FileIndex.candidateRows(MemoryFiles.input(index), ROWS, Map.of(SCHEMA.fields().get(column), Domain.singleValue(BIGINT, value)));
    }
}
