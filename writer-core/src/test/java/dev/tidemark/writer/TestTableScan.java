package dev.tidemark.writer;

import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.TableScan;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.upkeep.Expiry;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The scan lives in the reader, but its tables need the writer.
 */
final class TestTableScan
{
    private static final String NO_MANIFEST_MERGE = "manifest.merge-min-count=1000";

    private final MetadataCache cache = new MetadataCache(MetadataCache.DEFAULT_MAX_BYTES);
    private final NumberTable orders = new NumberTable(Warehouse.inMemory().withCache(cache), new ManualClock());

    @Test
    void testFilterIsExactAndNeedsNoReturnedColumn()
    {
        orders.create("k,v,w", "primary-key=k", "bucket=1", "write-only=true");
        assertThat(rows(scan())).isEmpty();
        orders.write("1,10,0", "2,20,0", "3,10,1", "4,null,0");
        orders.write("1,30,0", "2,10,0");

        TableScan keys = scan().withColumns(List.of(orders.schema().field("k").orElseThrow()));
        assertThat(rows(scan())).containsExactly("1,30,0", "2,10,0", "3,10,1", "4,null,0");
        assertThat(rows(keys.withFilter(filter(1, Domain.singleValue(BIGINT, 10L))))).containsExactly("2", "3");
        assertThat(rows(keys.withFilter(filter(1, Domain.singleValue(BIGINT, 10L)).intersect(filter(2, Domain.singleValue(BIGINT, 1L)))))).containsExactly("3");
        keys.forEachPage(page -> assertThat(page.getPositionCount()).isPositive());
        assertThat(rows(keys.withFilter(filter(1, Domain.onlyNull(BIGINT))))).containsExactly("4");
        assertThat(rows(keys.withFilter(filter(1, Domain.singleValue(BIGINT, 20L))))).isEmpty();
        assertThat(rows(keys.withFilter(TupleDomain.none()))).isEmpty();
        assertThat(rows(scan().withColumns(List.of()).withFilter(filter(0, Domain.singleValue(BIGINT, 2L))))).containsExactly("");
        assertThatThrownBy(() -> rows(keys.withFilter(filter(9, Domain.onlyNull(BIGINT))))).hasMessageContaining("plant.orders has no column with the id 9");
        assertThatThrownBy(() -> rows(keys.withFilter(filter(1, Domain.onlyNull(VARCHAR))))).hasMessageContaining("the id 1 and the type varchar");
    }

    @Test
    void testExpiryIsExplained()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,10");
        TableScan scan = scan();
        orders.overwrite("2,20");
        new Expiry(orders.table(), Clock.offset(orders.clock(), Duration.ofMinutes(1))).expireOlderThan(Duration.ZERO);
        assertThatThrownBy(() -> scan.forEachPage(SourcePage::getPage)).hasMessageStartingWith("Snapshot 1 of table plant.orders expired");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=-1", "primary-key=day,k"})
    void testStoppingEarlyLeavesManifestsUnread(String kind)
    {
        orders.create("day,k,v", "partition=day", kind, "write-only=true", NO_MANIFEST_MERGE);
        LongStream.range(0, 60).forEach(day -> orders.write(day + ",1,1"));
        TableScan scan = scan();
        cache.clear();
        long before = cache.misses();
        try (PageStream pages = scan.open(newSimpleAggregatedMemoryContext())) {
            assertThat(pages.nextPage()).isNotNull();
        }
        assertThat(cache.misses() - before).as("manifests, lists and footers read").isBetween(16L, 24L);
        assertThat(rows(scan)).hasSize(60);
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=-1", "primary-key=day,k"})
    void testBatchesOfManifestsGiveTheRowsOfTheWhole(String kind)
    {
        Seeds.repeat(2, (_, random, _) -> {
            NumberTable table = new NumberTable(Warehouse.inMemory(), new ManualClock());
            table.create("day,k,v", "partition=day", kind, "write-only=true", NO_MANIFEST_MERGE);
            for (int commit = 0; commit < 70; commit++) {
                // Late records reach back a day, and an overwrite to any day
                int day = Math.max(0, commit / 2 - random.nextInt(2));
                table.write("%s,%s,%s".formatted(day, random.nextInt(2), commit), "%s,2,%s".formatted(day + (random.nextInt(8) == 0 ? 1 : 0), commit));
                if (random.nextInt(8) == 0) {
                    table.overwrite("%s,0,%s".formatted(random.nextInt(day + 1), -commit));
                }
            }
            assertThat(rows(TableScan.of(TableState.resolve(table.table(), Version.LATEST)))).isEqualTo(table.rows());
        });
    }

    private TableScan scan()
    {
        return TableScan.of(TableState.resolve(orders.table(), Version.LATEST));
    }

    private static TupleDomain<Integer> filter(int fieldId, Domain domain)
    {
        return TupleDomain.withColumnDomains(Map.of(fieldId, domain));
    }

    private static List<String> rows(TableScan scan)
    {
        return NumberTable.read(scan.columns(), List.of(scan), TableScan::open);
    }
}
