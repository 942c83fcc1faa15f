package dev.tidemark.writer;

import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BucketFunction;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Warehouse;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Which bucket a write gives to a key, in each bucket mode.
 */
final class TestBucketModes
{
    @Test
    void testFixedBucketIsThatOfTheBucketKey()
    {
        WrittenTable table = create("primary-key=k,p bucket=4 bucket-key=k").with(keys(40));
        BucketFunction function = BucketFunction.of(table.schema());
        assertThat(recordsByBucket(table))
                .hasSize(4)
                .isEqualTo(LongStream.range(0, 40).boxed().collect(groupingBy(key -> function.bucket(List.of(key), 4), counting())));
    }

    @Test
    void testDynamicBucketsFillInTurnAndKeepTheirKeys()
    {
        WrittenTable table = create("primary-key=k dynamic-bucket.target-row-num=4").with(keys(6));
        assertThat(recordsByBucket(table)).isEqualTo(Map.of(0, 4L, 1, 2L));
        assertThat(recordsByBucket(table.with(keys(9)).compact())).isEqualTo(Map.of(0, 4L, 1, 4L, 2, 1L));
    }

    @Test
    void testKeyIsInOnePartition()
    {
        // Under deduplicate the row moves, and under partial-update the change goes to where the row is
        assertThat(create("primary-key=k partition=p").with(insert(1, 1, 10)).with(insert(1, 2, 11)).rows()).containsExactly(row(1, 2, 11));
        assertThat(create("primary-key=k partition=p merge-engine=partial-update").with(insert(1, 1, 10)).with(insert(1, 2, 11)).rows())
                .containsExactly(row(1, 1, 11));
    }

    @Test
    void testPostponedTableGetsRealBucketsAtOnce()
    {
        WrittenTable table = create("primary-key=k bucket=-2 postpone.default-bucket-num=2").with(keys(20));
        assertThat(recordsByBucket(table)).containsOnlyKeys(0, 1);
        assertThat(table.rows()).hasSize(20);
    }

    private static WrittenTable create(String options)
    {
        return new WrittenTable(Warehouse.inMemory().create("t", "k,p,v", options.split(" ")));
    }

    private static List<Change> keys(long count)
    {
        return LongStream.range(0, count).mapToObj(key -> insert(key, 1, 1)).toList();
    }

    private static Map<Integer, Long> recordsByBucket(WrittenTable table)
    {
        return table.files().stream().collect(groupingBy(ManifestEntry::bucket, summingLong(entry -> entry.file().rowCount())));
    }
}
