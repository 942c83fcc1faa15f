package dev.tidemark.trino.sql;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import dev.tidemark.writer.upkeep.Rollback;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The {@code by_} tables and {@code table_versions}, on tables that were written through a night in which Paris puts its clocks back.
 */
final class TestTrends
{
    private static final Sql PARIS = SQL.inZone("Europe/Paris");
    // 22:10 in Paris
    private static final Instant START = Instant.parse("2025-10-25T20:10:00Z");
    private static final String RETENTION = "tidemark.history.retention=400 d";
    private static final String NIGHT = "_as_of BETWEEN TIMESTAMP '2025-10-25 23:00' AND TIMESTAMP '2025-10-26 06:00'";
    private static final int COMMITS = 16;

    @BeforeAll
    static void createTables()
    {
        write("night", 9, "primary-key=k", "bucket=2", RETENTION);
        write("short", 0, "primary-key=k", "bucket=1").expire();
    }

    @Test
    void testEachHourIsTheStateOfThatTime()
    {
        assertHoursAreStates("night");
        assertThat(PARIS.rows("SELECT DISTINCT CAST(_as_of AS varchar), to_unixtime(_as_of) FROM \"night$by_hour\" WHERE %s ORDER BY 2", NIGHT))
                .extracting(row -> row.getFirst().toString().substring(11, 16))
                .containsExactly("23:00", "00:00", "01:00", "02:00", "02:00", "03:00", "04:00", "05:00", "06:00");
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "trend_append | 5 | file.format=orc",
            "trend_unarchived | 0 | primary-key=k;bucket=1;merge-engine=aggregation;fields.v.aggregate-function=sum",
            "trend_archived | 15 | primary-key=k;bucket=-1",
            "trend_vectors | 6 | primary-key=k;bucket=1;deletion-vectors.enabled=true",
    })
    void testKindsOfTable(String name, int archived, String options)
    {
        write(name, archived, (options + ";" + RETENTION).split(";"));
        assertHoursAreStates(name);
    }

    @Test
    @Tag("long")
    void testFiltersThatToolsSend()
    {
        String query = "SELECT count(DISTINCT _as_of) FROM \"night$by_hour\" WHERE %s";
        Map<String, Long> counts = ImmutableMap.<String, Long>builder()
                .put("date(_as_of) = DATE '2025-10-26'", 25L)
                .put("_as_of >= TIMESTAMP '2025-10-26 04:00:00.000000' AND _as_of < TIMESTAMP '2025-10-26 06:00:00.000000'", 2L)
                .put("date_trunc('day', CAST(_as_of AS timestamp)) = TIMESTAMP '2025-10-27 00:00' AND hour(_as_of) IN (6, 14)", 2L)
                .put("_as_of IN (TIMESTAMP '2025-10-26 04:00', TIMESTAMP '2025-10-26 04:30')", 1L)
                // The table had no rows before its first commit
                .put("_as_of BETWEEN TIMESTAMP '2025-10-01 00:00' AND TIMESTAMP '2025-10-26 00:00'", 2L)
                .buildOrThrow();
        counts.forEach((filter, count) -> {
            assertThat(rowsScanned(query.formatted(filter))).as(filter).isBetween(count, count * 2 * COMMITS);
            assertThat(PARIS.value(query, filter)).as(filter).isEqualTo(count);
        });
        assertThat(rowsScanned("SELECT * FROM \"night$by_hour\" WHERE k = 1 AND " + NIGHT)).isEqualTo(9);
    }

    @Test
    void testPreviewAndJoin()
    {
        assertThat(PARIS.rows("SELECT k, _as_of > current_timestamp - INTERVAL '3' MINUTE FROM \"night$by_minute\" LIMIT 3")).hasSize(3);
        assertThat(PARIS.value("SELECT count(*) FROM \"night$by_day\" JOIN \"night$by_hour\" USING (_as_of, k) WHERE %s", NIGHT))
                .isEqualTo(PARIS.value("SELECT count(*) FROM night FOR TIMESTAMP AS OF DATE '2025-10-26'"));
        assertThat(PARIS.with("as_of", "2025-10-26T01:30").rows("SELECT DISTINCT hour(_as_of) FROM \"night$by_hour\""))
                .containsExactlyInAnyOrder(row(23L), row(0L), row(1L));
    }

    @Test
    void testPreviewPassesOverAnInstantThatCannotBeRebuilt()
    {
        ManualClock clock = clockAtStart();
        WrittenTable table = create("overwritten", clock, "primary-key=k", "bucket=1", "changelog-producer=input", "changelog.time-retained=9999 d");
        table.with(insert(1, 1));
        clock.advance(Duration.ofMinutes(30));
        table.commit(CommitRequest.of(table.prepare(List.of(insert(2, 2)))).overwritingWrittenPartitions());
        table.with(insert(3, 3));
        clock.advance(Duration.ofMinutes(30));
        table.with(insert(4, 4)).expire();
        PARIS.fails("SELECT * FROM overwritten FOR TIMESTAMP AS OF TIMESTAMP '2025-10-25 23:00'").hasMessageContaining("cannot be rebuilt");
        assertThat(PARIS.with("as_of", "2025-10-25T23:30").rows("SELECT k FROM \"overwritten$by_hour\"")).isEmpty();
    }

    @Test
    void testInstantsThatAreNotKept()
    {
        String query = "SELECT count(*) FROM \"%s$by_hour\" WHERE %s";
        for (String filter : List.of(
                NIGHT,
                "_as_of = TIMESTAMP '2025-10-26 01:00'",
                "_as_of <= TIMESTAMP '2025-10-26 01:00'",
                "_as_of >= TIMESTAMP '2025-10-26 01:00:00.000000'",
                "date(_as_of) = DATE '2025-10-25'")) {
            PARIS.fails(query, "short", filter).as(filter)
                    .hasMessageContainingAll("test.short", "its history starts at 2025-10-26T03:40:00Z", "history_retention");
        }
        assertThat(PARIS.value(query, "short", "_as_of <= TIMESTAMP '2025-10-26 05:00'")).isEqualTo(PARIS.value("SELECT count(*) FROM short"));
        PARIS.fails(query, "night", "_as_of IN (TIMESTAMP '2024-01-01 14:00', TIMESTAMP '2025-10-26 01:00')")
                .hasMessageContaining("before the first commit");
        PARIS.fails(query, "night", "_as_of IN (TIMESTAMP '2025-10-26 01:00', TIMESTAMP '2999-01-01 14:00')").hasMessageContaining("not in the past");
        PARIS.fails("SELECT * FROM TABLE(system.table_trend('test', 'night', 'week'))").hasMessageContaining("minute, hour or day");
        PARIS.fails("SELECT * FROM \"night$by_week\"").hasMessageContaining("does not exist");
    }

    @Test
    void testGap()
    {
        ManualClock clock = clockAtStart();
        WrittenTable table = create("trend_gap", clock, "primary-key=k", "bucket=1");
        for (int hour = 0; hour < 3; hour++) {
            table.with(insert(1, hour));
            clock.advance(Duration.ofHours(1));
        }
        new Rollback(table.table(), clock).toSnapshot(1, false);

        String query = "SELECT hour(_as_of), v FROM \"trend_gap$by_hour\" WHERE _as_of <= TIMESTAMP '2025-10-26 00:00' AND %s";
        assertThat(SQL.rows(query, "true")).containsExactlyInAnyOrder(row(21L, 0), row(0L, 0));
        SQL.fails(query, "_as_of >= TIMESTAMP '2025-10-25 21:00'").hasMessageContainingAll("as of 2025-10-25T22:00:00Z", "a gap from 2025-10-25T21:10:00Z");
    }

    @Test
    void testNamesStayText()
    {
        WrittenTable table = create("it's", clockAtStart()).with(insert(1, 2));
        table.addColumn("_as_of");
        assertThat(SQL.rows("SELECT k, _as_of FROM \"it's$by_day\" WHERE __as_of = DATE '2025-10-27'")).containsExactly(row(1, null));
    }

    @Test
    void testVersionsOfEvents()
    {
        String function = "TABLE(system.table_versions('test', 'night'))";
        assertThat(SQL.rows("SELECT * FROM %s", function)).isNotEmpty().containsExactlyInAnyOrderElementsOf(SQL.rows("TABLE \"night$versions\""));

        SQL.run("CREATE TABLE events AS SELECT 1 AS k, TIMESTAMP '2025-10-26 01:00:00.000 UTC' AS at");
        Object expected = SQL.value("SELECT v FROM night FOR TIMESTAMP AS OF TIMESTAMP '2025-10-26 01:00 UTC' WHERE k = 1");
        for (String kind : List.of("INNER", "LEFT")) {
            String join = "SELECT v FROM events e %s JOIN %s o ON o.k = e.k AND o._valid_from <= e.at AND (e.at < o._valid_to OR o._valid_to IS NULL)"
                    .formatted(kind, function);
            assertThat(SQL.value(join)).isEqualTo(expected);
            assertThat(rowsScanned(join)).isEqualTo(SQL.value("SELECT count(*) FROM \"night$versions\" WHERE k = 1"));
        }
        SQL.fails("SELECT * FROM TABLE(system.table_versions('test', 'events'))").hasMessageContaining("has no primary key");
        SQL.fails("SELECT * FROM TABLE(system.table_versions('test', 'short')) WHERE _valid_from < TIMESTAMP '2025-10-26 01:00 UTC'")
                .hasMessageContaining("history_retention");
    }

    private static long rowsScanned(String query)
    {
        String plan = (String) PARIS.value("EXPLAIN ANALYZE %s", query);
        return Long.parseLong(Pattern.compile("table = paimon:test.night .*?Input: (\\d+) row", Pattern.DOTALL).matcher(plan).results()
                .findFirst().orElseThrow().group(1));
    }

    private static void assertHoursAreStates(String name)
    {
        String states = IntStream.rangeClosed(1, 9)
                .mapToObj(hour -> START.truncatedTo(ChronoUnit.HOURS).plus(Duration.ofHours(hour)).getEpochSecond())
                .map(second -> "SELECT k, v, %1$se0 FROM %2$s FOR TIMESTAMP AS OF from_unixtime(%1$s)".formatted(second, name))
                .collect(Collectors.joining(" UNION ALL "));
        assertThat(PARIS.rows("SELECT k, v, to_unixtime(_as_of) FROM \"%s$by_hour\" WHERE %s", name, NIGHT))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(PARIS.rows("%s", states));
    }

    /**
     * Commits every half hour. Each of the first few commits is archived at once.
     */
    private static WrittenTable write(String name, int archived, String... options)
    {
        ManualClock clock = clockAtStart();
        WrittenTable table = create(name, clock, options);
        for (int commit = 0; commit < COMMITS; commit++) {
            table.with(insert(1, commit), insert(commit % 5 + 2, commit), insert(commit + 10, commit));
            if (table.schema().hasPrimaryKey() && commit % 4 == 3 && commit < COMMITS - 1) {
                table.with(Change.delete(commit % 5 + 1, 0));
            }
            if (commit <= archived && archived > 0) {
                new HistoryUpkeep(table.table(), clock).archive(newSimpleAggregatedMemoryContext());
            }
            clock.advance(Duration.ofMinutes(30));
        }
        return table;
    }

    private static ManualClock clockAtStart()
    {
        ManualClock clock = new ManualClock();
        clock.advance(Duration.between(clock.instant(), START));
        return clock;
    }

    private static WrittenTable create(String name, Clock clock, String... options)
    {
        Table table = new TableCreation(Sql.WAREHOUSE.catalog(), clock)
                .create(new TableName(Warehouse.DATABASE, name), Definitions.schema("k INT, v INT", options));
        return new WrittenTable(table, WriteOptions.DEFAULT.withClock(clock));
    }
}
