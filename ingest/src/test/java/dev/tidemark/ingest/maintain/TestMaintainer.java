package dev.tidemark.ingest.maintain;

import com.google.common.io.Resources;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.ingest.watch.Monitor;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The writer here acts as another engine does: it knows nothing of the archive.
 */
final class TestMaintainer
{
    private static final Duration INTERVAL = Duration.ofSeconds(10);
    private static final String RETENTION = "tidemark.history.retention";
    private static final String RECORDED = RETENTION + "=1 d";
    private static final String KEEP_ONE = "snapshot.num-retained.min=1";

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable numbers = NumberTable.inMemory(files, clock);
    private final Table table = numbers.table();
    private final StringWriter log = new StringWriter();
    private final Monitor monitor = new Monitor(new PrintWriter(log), false);
    private final Maintainer maintainer = new Maintainer(
            numbers.catalog(), new MaintainOptions(Optional.empty(), false, INTERVAL, 2), monitor, clock, () -> false);
    private long identifier;

    @AfterEach
    void close()
    {
        maintainer.close();
        monitor.close();
    }

    @Test
    void testOptionsOfOtherEnginesAreFollowed()
    {
        rounds(1);
        create();
        rounds(1);
        assertThat(consumer()).isEmpty();

        setOptions(options -> options.with(RETENTION, "1 d"));
        rounds(1);
        assertThat(consumer()).contains(1L);

        write("1,1");
        rounds(1);
        write("1,2");
        setOptions(options -> options.without(RETENTION));
        rounds(1);
        assertThat(consumer()).isEmpty();
        assertThat(lastArchived()).isEqualTo(2);
        assertThat(log.toString()).contains("plant.orders: archiving its history", "plant.orders: leaving it to its writers");
    }

    @Test
    void testExpiryIsLetGoOneRoundAfterTheArchiveHasIt()
    {
        create(RECORDED, KEEP_ONE, "snapshot.time-retained=2 s");
        for (long round = 1; round <= 4; round++) {
            write("1," + round);
            rounds(1);
            assertThat(lastArchived()).isEqualTo(round);
            assertThat(consumer()).contains(Math.max(1, round - 2));
        }
        rounds(2);
        assertThat(consumer()).contains(4L);
    }

    @Test
    void testHealthOfTableThatIsLeftToItsWriters()
            throws IOException
    {
        monitor.serve(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        URI metrics = URI.create(log.toString().substring(log.toString().indexOf("http")).strip());
        create();
        write("1,1");
        write("1,2");
        awaitMetric(metrics, "stored_rows_per_live_row", 2);
        write("2,1");
        awaitMetric(metrics, "live_rows", 2);
        awaitMetric(metrics, "readable", 1);

        write("3,1");
        table.storage().delete(table.manifests().path(table.snapshots().latest().orElseThrow().deltaManifestList().fileName()));
        assertThat(awaitMetric(metrics, "readable", 0)).doesNotContain("live_rows").contains("last_commit_age_seconds");
        assertThat(monitor.hasMaintenanceFailed()).isFalse();
    }

    private String awaitMetric(URI metrics, String name, double value)
            throws IOException
    {
        String series = "tidemark_table_%s{table=\"plant.orders\"} %s".formatted(name, value);
        String page = "";
        for (int round = 0; round < 6_000 && !page.contains(series); round++) {
            clock.advance(INTERVAL);
            maintainer.round();
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
            page = Resources.toString(metrics.toURL(), UTF_8);
        }
        assertThat(page).contains(series);
        return page;
    }

    @Test
    void testBusyTableIsArchivedInBatches()
    {
        create(RECORDED);
        for (int round = 0; round < 4; round++) {
            write("1," + round);
            rounds(1);
        }
        assertThat(lastArchived()).isEqualTo(1);
        clock.advance(Duration.ofMinutes(10));
        rounds(1);
        assertThat(lastArchived()).isEqualTo(4);
        assertThat(Archive.open(table).orElseThrow().version().id()).isEqualTo(2);
    }

    @Test
    void testIdleTableIsCheapAndStillTrimmed()
    {
        create(RECORDED);
        write("1,1");
        write("1,2");
        rounds(4);
        files.heal();
        rounds(1);
        assertThat(files.heal()).as("requests of a round, with the listing").hasSizeLessThanOrEqualTo(12).doesNotContain(true);
        assertThat(Archive.open(table).orElseThrow().state().first()).isEqualTo(1);

        clock.advance(Duration.ofHours(26));
        rounds(1);
        assertThat(Archive.open(table).orElseThrow().state().first()).isEqualTo(2);
    }

    @Test
    void testConsumerOfIdleTableStaysFresh()
    {
        // The store stamps its files by the real clock
        clock.advance(Duration.between(clock.instant(), Instant.now()));
        create(RECORDED, "consumer.expiration-time=1 h");
        rounds(3);
        files.heal();
        clock.advance(Duration.ofMinutes(5));
        rounds(1);
        assertThat(files.heal()).doesNotContain(true);
        clock.advance(Duration.ofMinutes(15));
        rounds(1);
        assertThat(files.heal()).containsOnlyOnce(true);
        assertThat(consumer()).contains(1L);
    }

    @Test
    void testWriteOnlyTableIsCompactedByItsTriggersAndExpired()
    {
        create(RECORDED, KEEP_ONE, "write-only=true", "snapshot.time-retained=1 min", "snapshot.expire.limit=1", "num-sorted-run.compaction-trigger=3");
        for (int value = 1; value <= 3; value++) {
            assertThat(compactions()).isEmpty();
            write("1," + value);
            rounds(1);
        }
        rounds(1);
        assertThat(compactions()).containsExactly(4L);
        rounds(12);
        assertThat(table.snapshots().ids()).containsExactly(4L);
        assertThat(numbers.rows(new Version.AtSnapshot(2))).containsExactly("1,2");
    }

    @Test
    void testCompactionThatShowsRowsNamesTheirWriters()
    {
        create("write-only=true", "deletion-vectors.enabled=true");
        Authorship erp = new Authorship("erp", Optional.of("query"));
        for (List<Authorship> writers : List.of(List.of(erp), List.of(new Authorship("mes", Optional.empty()), erp))) {
            for (Authorship writer : writers) {
                CommitRequest request = CommitRequest.of(numbers.prepare(table, numbers.schema(), WriteOptions.DEFAULT, "1,1"));
                new TableCommit(table, numbers.schema(), clock).commitWithoutUpkeep(request.by(writer));
            }
            rounds(2);
        }
        assertThat(compactions()).map(id -> Authorship.of(table.snapshots().get(id))).containsExactly(erp, new Authorship("erp, mes", Optional.empty()));
    }

    @Test
    void testFullCompactionComesAfterItsNumberOfCommits()
    {
        create("write-only=true", "changelog-producer=full-compaction", "full-compaction.delta-commits=2");
        for (int value = 1; value <= 5; value++) {
            write("1," + value);
            rounds(1);
        }
        assertThat(compactions()).containsExactly(3L, 6L);
        assertThat(table.snapshots().get(6).changelogRecordCount()).hasValue(2);
    }

    @Test
    void testBadAndSlowTablesDoNotStopTheRest()
    {
        create(RECORDED);
        Table bad = numbers.warehouse().create("plant.bad", "id BIGINT", RECORDED);
        bad.storage().overwrite(bad.schemas().path(1), "damaged".getBytes(UTF_8));
        Table slow = numbers.warehouse().create("plant.slow", "id BIGINT", RECORDED);
        write(slow, "1");
        CountDownLatch stuck = new CountDownLatch(1);
        CountDownLatch resume = new CountDownLatch(1);
        files.before("create", "/slow/history/", () -> {
            stuck.countDown();
            Uninterruptibles.awaitUninterruptibly(resume);
        });
        try {
            maintainer.round();
            assertThat(Uninterruptibles.awaitUninterruptibly(stuck, Duration.ofMinutes(1))).isTrue();
            write("1,1");
            slow.consumers().delete(Archive.CONSUMER);
            for (int round = 0; round < 6_000 && (Archive.open(table).isEmpty() || slow.consumers().all().isEmpty()); round++) {
                maintainer.round();
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
            }
            assertThat(lastArchived()).isEqualTo(1);
            assertThat(slow.consumers().all()).as("the consumer of a table that is being archived").hasSize(1);
        }
        finally {
            resume.countDown();
        }
        maintainer.await();
        assertThat(log.toString()).containsOnlyOnce("warning: ").contains("Cannot maintain table plant.bad", "schema-1");
    }

    private void create(String... options)
    {
        numbers.warehouse().create(
                NumberTable.NAME.toString(),
                "id BIGINT, n BIGINT",
                Stream.concat(Stream.of("primary-key=id", "bucket=1"), Stream.of(options)).toArray(String[]::new));
    }

    private void setOptions(UnaryOperator<Options> change)
    {
        TableSchema schema = numbers.schema();
        table.schemas().create(schema.withOptions(change.apply(schema.options())).withVersion(schema.id() + 1, clock.millis()));
    }

    private void write(String record)
    {
        write(table, record);
    }

    private void write(Table target, String record)
    {
        TableSchema schema = target.schemas().latest();
        new TableCommit(target, schema, clock)
                .commitWithoutUpkeep(CommitRequest.of(++identifier, numbers.prepare(target, schema, WriteOptions.DEFAULT, record)));
    }

    private void rounds(int count)
    {
        for (int round = 0; round < count; round++) {
            clock.advance(INTERVAL);
            maintainer.round();
            maintainer.await();
        }
        assertThat(log.toString()).doesNotContain("warning");
    }

    private Optional<Long> consumer()
    {
        return table.consumers().nextSnapshot(Archive.CONSUMER);
    }

    private long lastArchived()
    {
        Archive archive = Archive.open(table).orElseThrow();
        return archive.log().step(archive.state().last()).snapshot().id();
    }

    private List<Long> compactions()
    {
        return table.snapshots().all().stream().filter(snapshot -> snapshot.commitKind() == CommitKind.COMPACT).map(Snapshot::id).toList();
    }
}
