package dev.tidemark.writer;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Sets;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.manifest.ColumnStats;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.FileSource;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.Plan;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.FileChanges;
import io.airlift.log.Logger;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;

import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Plans over 100,000 files, which exist only in the manifests: 500 days of 200 buckets.
 */
final class TestPlanningAtScale
{
    private static final Logger log = Logger.get(TestPlanningAtScale.class);
    private static final int DAYS = 500;
    private static final int BUCKETS = 200;

    private final MetadataCache cache = new MetadataCache(MetadataCache.DEFAULT_MAX_BYTES);
    private final NumberTable orders = new NumberTable(Warehouse.inMemory().withCache(cache), new ManualClock());

    @Test
    void testManifestsAreReadOnlyIfTheyCanMatchAndOnlyOnce()
    {
        orders.create("day,k,v", "primary-key=day,k", "partition=day", "bucket=" + BUCKETS, "manifest.target-file-size=256 kb", "write-only=true");
        load(0, DAYS);
        Set<ManifestFile> manifests = manifests();
        assertThat(manifests).hasSizeGreaterThan(10);
        int lists = 2;

        cache.clear();
        assertThat(filesRead("one day, cold", TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, 123L))), BUCKETS))
                .isBetween(lists + 1L, lists + 2L);
        assertThat(filesRead("one key", TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, 123L), 1, Domain.singleValue(BIGINT, 7L))), 1))
                .isZero();
        cache.clear();
        assertThat(filesRead("all days, cold", TupleDomain.all(), DAYS * BUCKETS)).isEqualTo(lists + manifests.size());
        load(DAYS, DAYS + 1);
        long read = filesRead("all days after a commit", TupleDomain.all(), (DAYS + 1) * BUCKETS);
        assertThat(read).isEqualTo(lists + Sets.difference(manifests(), manifests).size()).isLessThan(lists + 4);
    }

    private Set<ManifestFile> manifests()
    {
        return Set.copyOf(orders.table().manifests().dataManifests(orders.table().snapshots().latest().orElseThrow()));
    }

    private long filesRead(String query, TupleDomain<Integer> filter, int expectedFiles)
    {
        long before = cache.misses();
        long cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        Stopwatch elapsed = Stopwatch.createStarted();
        Plan plan = Planner.plan(TableState.resolve(orders.table(), Version.LATEST), filter, PlanOptions.DEFAULT);
        log.info(
                "%s: %s manifests and lists read in %s; %s ms of this thread",
                query,
                cache.misses() - before,
                elapsed,
                (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpu) / 1_000_000);
        assertThat(plan.filesScanned()).isEqualTo(expectedFiles);
        return cache.misses() - before;
    }

    private void load(int firstDay, int endDay)
    {
        TableSchema schema = orders.schema();
        BinaryRow low = BinaryRow.of(schema.trimmedKey(), List.of(0L));
        BinaryRow high = BinaryRow.of(schema.trimmedKey(), List.of(999L));
        List<CommitMessage> messages = new ArrayList<>();
        for (long day = firstDay; day < endDay; day++) {
            for (int bucket = 0; bucket < BUCKETS; bucket++) {
                DataFile file = new DataFile(
                        "data-" + UUID.randomUUID() + "-0.parquet",
                        1 << 20,
                        1000,
                        low,
                        high,
                        new ColumnStats(low, high, List.of(0L)),
                        new ColumnStats(
                                BinaryRow.of(schema.fields(), List.of(day, 0L, 0L)),
                                BinaryRow.of(schema.fields(), List.of(day, 999L, (long) bucket)),
                                List.of(0L, 0L, 0L)),
                        0,
                        999,
                        0,
                        0,
                        List.of(),
                        OptionalLong.of(0),
                        OptionalLong.of(0),
                        Optional.empty(),
                        Optional.of(FileSource.APPEND),
                        Optional.empty(),
                        Optional.empty(),
                        OptionalLong.empty(),
                        Optional.empty());
                messages.add(CommitMessage.ofData(
                        new BucketId(BinaryRow.of(schema.partitionFields(), List.of(day)), bucket), BUCKETS, 0, FileChanges.adding(List.of(file))));
            }
        }
        orders.committer().commit(CommitRequest.of(messages));
    }
}
