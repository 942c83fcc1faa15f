package dev.tidemark.writer;

import com.google.common.collect.Maps;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

import static com.google.common.base.Verify.verify;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.lang.Math.max;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * What shows only with many pages, batches and parts: skipping, refining cached bitmaps, and what is read for a lookup.
 * The module {@code conformance} runs these tests again on files that Paimon wrote.
 */
@TestInstance(PER_CLASS)
public class TestLargeBucket
{
    private static final int KEYS = 150_000;
    private static final PlanOptions SEVERAL_PARTS = new PlanOptions(400_000, false);

    private final Random random = Seeds.random();
    private final Map<Long, Long> model = new HashMap<>();
    private WrittenTable orders;

    private record Read(Map<Long, Long> rows, long bytes, long peakMemory) {}

    @BeforeAll
    void createTable(@TempDir Path folder)
    {
        orders = new WrittenTable(Warehouse.inFolder(folder).create(
                "orders",
                "id BIGINT, amount BIGINT",
                "primary-key=id",
                "bucket=1",
                "write-only=true",
                "parquet.page.row.count.limit=1000",
                "file.block-size=700kb"));
        commit(orders, LongStream.range(0, KEYS).mapToObj(this::upsert).toList());
        commitRandomChanges(10_000);
    }

    protected void commit(WrittenTable table, List<Change> changes)
    {
        table.with(changes);
    }

    private Change upsert(long id)
    {
        model.put(id, id * 1000 + random.nextInt(1000));
        return Change.insert(id, model.get(id));
    }

    private void commitRandomChanges(int count)
    {
        List<Change> changes = new ArrayList<>();
        for (long id : random.longs(count, 0, KEYS + 100).toArray()) {
            if (random.nextInt(5) == 0) {
                model.remove(id);
                changes.add(Change.delete(id, null));
            }
            else {
                changes.add(upsert(id));
            }
        }
        commit(orders, changes);
    }

    @Test
    void testSmallCommitsRefineCachedBitmaps()
    {
        for (PlanOptions options : List.of(PlanOptions.DEFAULT, SEVERAL_PARTS)) {
            MergeCache cache = new MergeCache(64 << 20);
            assertThat(read(cache, options, TupleDomain.all()).rows()).isEqualTo(model);
            for (int commit = 0; commit < 2; commit++) {
                commitRandomChanges(200);
                assertThat(read(cache, options, TupleDomain.all()).rows()).isEqualTo(model);
            }
        }

        MergeCache cache = new MergeCache(64 << 20);
        read(cache, PlanOptions.DEFAULT, TupleDomain.all());
        commitRandomChanges(200);
        read(cache, PlanOptions.DEFAULT, TupleDomain.all());
        commitRandomChanges(200);
        long refined = read(cache, PlanOptions.DEFAULT, TupleDomain.all()).bytes();
        long cached = read(cache, PlanOptions.DEFAULT, TupleDomain.all()).bytes();
        long cold = read(new MergeCache(0), PlanOptions.DEFAULT, TupleDomain.all()).bytes();
        assertThat(refined - cached).isPositive().isLessThan((cold - cached) / 10);
    }

    @Test
    void testCacheStaysWithinItsLimit()
    {
        MergeCache cache = new MergeCache(80_000);
        assertThat(Planner.plan(state(), TupleDomain.all(), SEVERAL_PARTS).splits()).hasSizeGreaterThan(2);
        for (int round = 0; round < 2; round++) {
            assertThat(read(cache, SEVERAL_PARTS, TupleDomain.all()).rows()).isEqualTo(model);
            assertThat(cache.bytes()).isBetween(1L, 80_000L);
        }
        assertThat(cache.evictions()).isPositive();
    }

    @Test
    void testFiltersSkipPagesAndKeepPositions()
    {
        MergeCache cache = new MergeCache(64 << 20);
        Read everything = read(cache, PlanOptions.DEFAULT, TupleDomain.all());
        assertThat(everything.peakMemory()).isPositive();
        for (MergeCache used : List.of(cache, new MergeCache(0))) {
            for (int field = 0; field < 2; field++) {
                long scale = field == 0 ? 1 : 1000;
                Domain domain = Domain.create(ValueSet.ofRanges(
                        Range.range(BIGINT, 20_500 * scale, true, 20_700 * scale, false),
                        Range.range(BIGINT, 140_900 * scale, true, 141_100 * scale, false)), false);
                Read read = read(used, SEVERAL_PARTS, TupleDomain.withColumnDomains(Map.of(field, domain)));
                assertThat(model).containsAllEntriesOf(read.rows());
                assertThat(read.rows()).containsAllEntriesOf(Maps.filterKeys(model, id -> domain.includesNullableValue(id * scale)));
                assertThat(read.rows()).hasSizeLessThan(KEYS / 10);
            }
        }
    }

    @Test
    void testLookupReadsFewPages()
    {
        long id = model.keySet().stream().filter(key -> key > KEYS / 2).findFirst().orElseThrow();
        MergeCache cache = new MergeCache(64 << 20);
        Read lookup = read(cache, PlanOptions.DEFAULT, TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, id))));
        assertThat(lookup.rows()).isEqualTo(Map.of(id, model.get(id)));

        // a decision made for one key must not be taken for the bucket's
        Read everything = read(cache, PlanOptions.DEFAULT, TupleDomain.all());
        assertThat(everything.rows()).isEqualTo(model);
        assertThat(lookup.bytes()).isLessThan(everything.bytes() / 2);
    }

    private TableState state()
    {
        return TableState.resolve(orders.table(), Version.LATEST);
    }

    private Read read(MergeCache cache, PlanOptions options, TupleDomain<Integer> filter)
    {
        TableState state = state();
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        Map<Long, Long> rows = new HashMap<>();
        long bytes = 0;
        long peakMemory = 0;
        for (Split split : Planner.plan(state, filter, options).splits()) {
            try (PageStream pages = new SplitReader(cache)
                    .read(state.table(), state.schema(), split, state.schema().fields(), filter, ReadOptions.DEFAULT, memory)) {
                for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
                    for (int row = 0; row < page.getPositionCount(); row++) {
                        verify(rows.put(BIGINT.getLong(page.getBlock(0), row), BIGINT.getLong(page.getBlock(1), row)) == null, "a key came twice");
                    }
                    peakMemory = max(peakMemory, memory.getBytes());
                }
                bytes += pages.statistics().bytesRead();
            }
        }
        return new Read(rows, bytes, peakMemory);
    }
}
