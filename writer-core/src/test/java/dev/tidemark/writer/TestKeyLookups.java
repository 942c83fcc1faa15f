package dev.tidemark.writer;

import dev.tidemark.format.TablePaths;
import dev.tidemark.format.manifest.IndexEntry;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.commit.TableFiles;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

final class TestKeyLookups
{
    private final NumberTable orders = NumberTable.inMemory(new FaultyFileSystem(), new ManualClock());

    @ParameterizedTest
    @ValueSource(strings = {"bucket=4", "dynamic-bucket.target-row-num=10"})
    void testLookupReadsOneBucket(String buckets)
    {
        load(buckets);
        assertThat(bucketsRead(TupleDomain.all())).isEqualTo(4);
        for (long key = 0; key < 40; key += 3) {
            assertThat(bucketsRead(keyIs(key))).isEqualTo(1);
            assertThat(rows(keyIs(key))).containsExactly(key + ",0");
        }
    }

    @Test
    void testDamagedHashIndexHidesNoRow()
    {
        load("dynamic-bucket.target-row-num=10");
        List<IndexEntry> indexes = TableFiles.latest(orders.table()).allIndexes();
        TablePaths paths = orders.table().paths(orders.schema());
        orders.storage().overwrite(paths.indexFile(indexes.getFirst()), new byte[40]);
        LongStream.range(0, 4).forEach(key -> assertThat(rows(keyIs(20 + key))).hasSize(1));
        orders.storage().delete(paths.indexFile(indexes.getLast()));
        LongStream.range(0, 4).forEach(key -> assertThat(rows(keyIs(20 + key))).hasSize(1));
    }

    // The keys of each commit span the whole range, so that bounds rule out little
    private void load(String buckets)
    {
        orders.create("k,v", "primary-key=k", buckets);
        IntStream.range(0, 4).forEach(commit -> orders.write(IntStream.range(0, 10).mapToObj(index -> (4 * index + commit) + ",0").toArray(String[]::new)));
    }

    private long bucketsRead(TupleDomain<Integer> filter)
    {
        return Planner.plan(TableState.resolve(orders.table(), Version.LATEST), filter, PlanOptions.DEFAULT).splits().stream().map(Split::bucket).distinct()
                .count();
    }

    private List<String> rows(TupleDomain<Integer> filter)
    {
        return NumberTable.rows(TableState.resolve(orders.table(), Version.LATEST), filter);
    }

    private static TupleDomain<Integer> keyIs(long key)
    {
        return TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, key)));
    }
}
