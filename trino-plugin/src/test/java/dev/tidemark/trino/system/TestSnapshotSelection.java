package dev.tidemark.trino.system;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.sql.Sql;
import dev.tidemark.writer.commit.MetadataCommits;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.List;

import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

final class TestSnapshotSelection
{
    private static final Domain ANY_ID = Domain.all(BIGINT);
    private static final Domain ANY_TIME = Domain.all(TIMESTAMP_TZ_MILLIS);

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();

    @Test
    void testReadsFollowTheFilter()
    {
        Table table = Warehouse.inMemory(files).create("t", "n INT");
        long committed = 0;
        for (long size : List.of(20L, 200L)) {
            for (; committed < size; committed++) {
                commit(table, 1);
            }
            assertRead(table, Domain.multipleValues(BIGINT, List.of(3L, 7L, 999L)), ANY_TIME, 3, 3L, 7L);
            assertRead(table, Domain.create(ValueSet.ofRanges(Range.lessThan(BIGINT, 3L)), false), ANY_TIME, 3, 1L, 2L);
            assertRead(table, Domain.create(ValueSet.ofRanges(Range.greaterThan(BIGINT, size - 2)), false), ANY_TIME, 3, size - 1, size);
            assertRead(table, Domain.onlyNull(BIGINT), ANY_TIME, 0);
            // The latest snapshot is read for its summary
            Range span = Range.range(TIMESTAMP_TZ_MILLIS, timeOf(table, 5), true, timeOf(table, 6), true);
            assertRead(table, ANY_ID, Domain.create(ValueSet.ofRanges(span), false), 20, size, 6L, 5L);
        }
    }

    @Test
    void testInSql()
    {
        Table table = Sql.WAREHOUSE.create("selected_snapshots", "n INT");
        // Snapshot 11 is ten seconds early, with the time of snapshot 1
        for (int id = 1; id <= 60; id++) {
            commit(table, id == 11 ? -9 : (id == 12 ? 11 : 1));
        }
        String from = "SELECT snapshot_id FROM \"selected_snapshots$snapshots\" ";
        assertThat(SQL.rows(from)).hasSize(60);
        table.storage().overwrite(table.snapshots().path(55), "damaged".getBytes(UTF_8));
        SQL.fails(from).hasMessageContaining("snapshot-55");

        assertThat(SQL.value(from + "WHERE snapshot_id = 7")).isEqualTo(7L);
        assertThat(SQL.rows(from + "WHERE snapshot_id > 55")).hasSize(5);
        assertThat(SQL.rows(from + "LIMIT 3")).hasSize(3);
        assertThat(SQL.rows(from + "WHERE commit_time <= TIMESTAMP '2026-03-01 01:00:02 +01:00'"))
                .containsExactlyInAnyOrder(List.of(1L), List.of(2L), List.of(11L));
        assertThat(SQL.value(from + "WHERE commit_time < TIMESTAMP '2026-03-01 00:00:02 UTC' AND snapshot_id > 1")).isEqualTo(11L);
    }

    private void commit(Table table, int secondsLater)
    {
        clock.advance(Duration.ofSeconds(secondsLater));
        new MetadataCommits(table, clock).commitNothing();
    }

    private void assertRead(Table table, Domain ids, Domain times, int maxOperations, Long... expected)
    {
        files.heal();
        assertThat(SnapshotSelection.read(table, ids, times).map(Snapshot::id).toList()).containsExactly(expected);
        assertThat(files.heal()).hasSizeLessThanOrEqualTo(maxOperations);
    }

    private static long timeOf(Table table, long id)
    {
        return packDateTimeWithZone(table.snapshots().get(id).timeMillis(), UTC_KEY);
    }
}
