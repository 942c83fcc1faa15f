package dev.tidemark.writer;

import com.google.common.base.Splitter;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.history.TableHealth;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Records what a reader sees after each step of a random history, and then asks for the past.
 */
final class TestExactHistory
{
    private static final int STEPS = 26;
    private static final Duration STEP = Duration.ofMinutes(15);
    private static final Duration KEPT = Duration.ofHours(4);
    // The documented settings, with hours for days
    private static final String SETTINGS = " snapshot.num-retained.min=1 snapshot.time-retained=1h changelog.time-retained=5h"
            + " tag.automatic-creation=process-time tag.creation-period=hourly tag.default-time-retained=5h num-sorted-run.compaction-trigger=3";
    private static final String SUMS = "primary-key=k merge-engine=aggregation fields.a.aggregate-function=sum fields.b.aggregate-function=max ";
    private static final String GROUPS = "primary-key=k merge-engine=partial-update fields.s.sequence-group=a ";

    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = new NumberTable(Warehouse.inMemory().withCache(new MetadataCache(16 << 20)), clock);
    private final NavigableMap<Instant, List<String>> seen = new TreeMap<>();

    /**
     * @param provable whether every instant must be answered
     * @param alters whether the history has changes of merge options; if it need not be provable it has overwrites too
     */
    record Kind(String options, boolean deletes, boolean alters, boolean provable) {}

    static Stream<Arguments> histories()
    {
        int[] seeds = Seeds.seeds(1).toArray();
        return Stream.of(
                        new Kind("primary-key=k bucket=2", true, false, true),
                        new Kind("primary-key=k changelog-producer=input dynamic-bucket.target-row-num=4", true, false, true),
                        new Kind("primary-key=k bucket=1 deletion-vectors.enabled=true", true, false, true),
                        new Kind("primary-key=k partition=b", true, false, true),
                        new Kind("primary-key=k bucket=1 merge-engine=first-row", false, false, true),
                        new Kind(GROUPS + "bucket=1 fields.a.aggregate-function=sum", false, false, true),
                        new Kind(GROUPS + "bucket=2 changelog-producer=input", false, false, true),
                        new Kind(SUMS + "bucket=1 force-lookup=true", false, true, true),
                        new Kind(
                                "primary-key=k bucket=1 merge-engine=aggregation fields.a.aggregate-function=sum deletion-vectors.enabled=true "
                                        + "changelog-producer=lookup",
                                true,
                                false,
                                true),
                        new Kind("partition=b", false, false, true),
                        new Kind("primary-key=k dynamic-bucket.target-row-num=4", true, true, false),
                        new Kind(SUMS + "bucket=1 changelog-producer=input", false, true, false),
                        new Kind("primary-key=k bucket=1 sequence.field=s", true, false, false),
                        new Kind("primary-key=k bucket=1 merge-engine=aggregation fields.a.aggregate-function=sum", true, false, false),
                        new Kind(GROUPS + "bucket=1 fields.a.aggregate-function=last_non_null_value", false, false, false),
                        new Kind("primary-key=k bucket=1 changelog-producer=lookup", true, false, false))
                .flatMap(kind -> IntStream.of(seeds).mapToObj(seed -> Arguments.of(kind, seed)));
    }

    @ParameterizedTest
    @MethodSource("histories")
    void testPastIsExactOrRefused(Kind kind, int seed)
    {
        Random random = Seeds.random(seed * 1_000_003 + kind.options().hashCode());
        orders.create("k,a,b,s", (kind.options() + SETTINGS).split(" "));
        for (int step = 0; step < STEPS; step++) {
            takeStep(kind, random, step);
            seen.put(clock.instant(), orders.rows());
            clock.advance(STEP);
        }
        orders.storage().cache().clear();
        assertThat(orders.removeOrphans()).as("files that expiry left behind").isZero();

        List<TableState> states = new ArrayList<>();
        for (Instant step : seen.keySet()) {
            Instant instant = step.plusMillis(random.nextBoolean() ? 0 : random.nextLong(STEP.toMillis()));
            Optional<TableState> state = checkInstant(instant, random);
            state.ifPresent(states::add);
            if (kind.provable() && Duration.between(instant, clock.instant()).compareTo(KEPT) <= 0) {
                assertThat(state).as("the state at %s", instant).isPresent();
            }
        }
        assertThat(states.stream().anyMatch(state -> state.replay().isPresent()) || !kind.provable()).as("some states are rebuilt").isTrue();
        for (int pair = 0; pair < 4; pair++) {
            checkDiff(states.get(random.nextInt(states.size())), states.get(random.nextInt(states.size())));
        }
        if (orders.schema().hasPrimaryKey()) {
            checkVersions(random);
        }
    }

    @Test
    void testSkewedClocksResolveToTheHighestIdThatIsNotLater()
    {
        orders.create("k", "write-only=true");
        Instant start = clock.instant();
        // One writer's clock is a day behind, far from where a bisection would look
        for (int id = 1; id <= 300; id++) {
            Clock own = Clock.fixed(start.plusSeconds(id == 200 ? 10 : id), ZoneOffset.UTC);
            new MetadataCommits(orders.table(), own).commitNothing();
        }
        Timeline timeline = new Timeline(orders.table());
        assertThat(Stream.of(0, 9, 10, 199, 201, 500).map(second -> timeline.lastIdAt(start.plusSeconds(second))))
                .containsExactly(0L, 9L, 200L, 200L, 201L, 300L);
    }

    @Test
    void testRefusalNamesWhatExists()
    {
        orders.create("k", "snapshot.num-retained.min=1", "snapshot.num-retained.max=1");
        Instant start = clock.instant();
        for (String tag : List.of("early", "", "late", "")) {
            orders.write("1");
            if (!tag.isEmpty()) {
                orders.tag(tag);
            }
            clock.advance(STEP);
        }
        assertThatThrownBy(() -> orders.rows(new Version.AtInstant(start.plusSeconds(1)))).hasMessageContainingAll(
                "The earliest instant that is kept is 2026-03-01T00:45:00Z",
                "'early' (2026-03-01T00:00:00Z) and 'late' (2026-03-01T00:30:00Z)",
                "history_retention");
        assertThatThrownBy(() -> orders.rows(new Version.AtSnapshot(1))).hasMessageContainingAll("has expired", "Tag 'early' still holds it", "Snapshots 4");
    }

    @Test
    void testDiffReadsOnlyBucketsThatChangedAndSeesThroughARescale()
    {
        orders.create("k,v", "primary-key=k", "bucket=4");
        String[] rows = IntStream.range(0, 50).mapToObj(key -> key + ",0").toArray(String[]::new);
        orders.write(rows);
        TableState first = TableState.resolve(orders.table(), Version.LATEST);
        orders.write("7,1");
        assertThat(TableDiff.of(first, TableState.resolve(orders.table(), Version.LATEST)).plan(orders.table(), TupleDomain.all())).hasSize(1);

        orders.alter(new SchemaChange.SetOption("bucket", Optional.of("3")));
        rows[9] = "9,1";
        orders.overwrite(rows);
        assertThat(diff(first, TableState.resolve(orders.table(), Version.LATEST))).containsExactly("update_after,9,1", "update_before,9,0");
    }

    @Test
    void testHealth()
    {
        orders.create("k,v", "primary-key=k", "bucket=1", "write-only=true");
        Instant start = clock.instant();
        for (int commit = 0; commit < 6; commit++) {
            orders.committer().commit(CommitRequest.of(orders.prepare("1,1", "2,1")).withWatermark(OptionalLong.of(start.minusSeconds(30).toEpochMilli())));
        }
        TableHealth health = TableHealth.of(TableState.resolve(orders.table(), Version.LATEST), start.plusSeconds(60));
        assertThat(health.lastCommitAge()).hasValue(Duration.ofSeconds(60));
        assertThat(health.watermarkLag()).hasValue(Duration.ofSeconds(90));
        assertThat(health.maxSortedRuns()).isEqualTo(6);
        assertThat(health.storedRowsPerLiveRow()).hasValue(6);
        assertThat(health.compactedBytesPerByteWritten()).hasValue(0);
        assertThat(health.earliestInstant()).hasValue(start);
        assertThat(health.advice().getFirst()).startsWith("A bucket has 6 sorted runs, so compaction is behind ('write-only' is set)");

        orders.compact();
        health = TableHealth.of(TableState.resolve(orders.table(), Version.LATEST), start);
        assertThat(health.storedRowsPerLiveRow()).hasValue(1);
        assertThat(health.compactedBytesPerByteWritten().orElseThrow()).isBetween(0.1, 0.25);
        assertThat(health.advice()).singleElement().asString().startsWith("Less than a day of history");
    }

    private void takeStep(Kind kind, Random random, int step)
    {
        // Only a commit makes a tag, so the promised hours hold only if each hour starts with one
        int draw = step % Duration.ofHours(1).dividedBy(STEP) == 0 ? Integer.MAX_VALUE : random.nextInt(14);
        if (draw <= 1) {
            orders.compact();
        }
        else if (draw == 2 && orders.schema().fields().size() < 6) {
            orders.alter(new SchemaChange.AddColumn("c" + step, DataType.of(TypeKind.BIGINT)));
        }
        else if (draw == 3 && kind.alters() && !kind.provable()) {
            orders.overwrite(records(random, false));
        }
        else if (draw <= 5 && kind.alters()) {
            Map<String, String> options = kind.deletes()
                    ? random.nextBoolean() ? Map.of("ignore-delete", "true") : Map.of("sequence.field", "s")
                    : Map.of("fields.a.aggregate-function", random.nextBoolean() ? "min" : "sum");
            options.forEach((key, value) -> orders.alter(new SchemaChange.SetOption(key, Optional.of(value))));
        }
        else {
            orders.write(records(random, kind.deletes()));
        }
    }

    private String[] records(Random random, boolean deletes)
    {
        int columns = orders.schema().fields().size();
        return IntStream.range(0, random.nextInt(1, 9))
                .mapToObj(_ -> (deletes && random.nextInt(3) == 0 ? "-D " : "") + random.nextInt(10) + IntStream.range(1, columns)
                        .mapToObj(_ -> random.nextInt(5) == 0 ? ",null" : "," + random.nextInt(4))
                        .collect(Collectors.joining()))
                .toArray(String[]::new);
    }

    private Optional<TableState> checkInstant(Instant instant, Random random)
    {
        List<String> expected = seen.floorEntry(instant).getValue();
        TableState state;
        try {
            state = TableState.resolve(orders.table(), new Version.AtInstant(instant));
            assertThat(NumberTable.rows(state, TupleDomain.all())).as("the rows at %s", instant).isEqualTo(expected);
        }
        catch (TrinoException e) {
            assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(PAIMON_VERSION_NOT_FOUND.toErrorCode());
            return Optional.empty();
        }
        long key = random.nextInt(10);
        assertThat(withKey(NumberTable.rows(state, keyIs(key)), key)).isEqualTo(withKey(expected, key));
        return Optional.of(state);
    }

    private void checkDiff(TableState from, TableState to)
    {
        int columns = to.schema().fields().size();
        List<String> rows = new ArrayList<>(fit(NumberTable.rows(from, TupleDomain.all()), columns));
        List<String> removed = new ArrayList<>();
        List<String> added = new ArrayList<>();
        Map<String, Set<String>> keys = new HashMap<>();
        for (String change : diff(from, to)) {
            String kind = change.substring(0, change.indexOf(','));
            String row = change.substring(kind.length() + 1);
            (kind.equals("delete") || kind.equals("update_before") ? removed : added).add(row);
            keys.computeIfAbsent(row.substring(0, row.indexOf(',')), _ -> new TreeSet<>()).add(kind);
        }
        removed.forEach(row -> assertThat(rows.remove(row)).as("%s is in the first state", row).isTrue());
        rows.addAll(added);
        assertThat(rows).containsExactlyInAnyOrderElementsOf(NumberTable.rows(to, TupleDomain.all()));
        assertThat(Collections.disjoint(removed, added)).as("no row is both removed and added").isTrue();
        if (to.schema().hasPrimaryKey()) {
            assertThat(keys.values()).allMatch(
                    kinds -> kinds.equals(Set.of("insert")) || kinds.equals(Set.of("delete")) || kinds.equals(Set.of("update_before", "update_after")));
        }
    }

    private void checkVersions(Random random)
    {
        KeyVersions history = new KeyVersions(TableState.resolve(orders.table(), Version.LATEST));
        List<String> versions = versions(history, TupleDomain.all());
        Instant earliest = orders.table().snapshots().earliest().orElseThrow().time();
        seen.tailMap(earliest, true).forEach((instant, rows) -> assertThat(versions.stream()
                .map(version -> Splitter.on(',').limit(4).splitToList(version))
                .filter(parts -> millis(parts.get(1)) <= instant.toEpochMilli() && instant.toEpochMilli() < millis(parts.get(2)))
                .map(List::getLast))
                .as("the versions at %s", instant)
                .containsExactlyInAnyOrderElementsOf(fit(rows, orders.schema().fields().size())));

        long key = random.nextInt(10);
        assertThat(versions(history, keyIs(key)))
                .isEqualTo(versions.stream().filter(version -> Splitter.on(',').splitToList(version).get(3).equals(String.valueOf(key))).toList());
    }

    private List<String> diff(TableState from, TableState to)
    {
        TableDiff diff = TableDiff.of(from, to);
        return NumberTable.read(diff.columns(), diff.plan(orders.table(), TupleDomain.all()), (scope, memory) -> diff.read(
                orders.table(), NumberTable.reader(), scope, TupleDomain.all(), false, memory));
    }

    private static List<String> versions(KeyVersions history, TupleDomain<Integer> filter)
    {
        return NumberTable.read(history.columns(), history.plan(filter), (task, memory) -> history.read(NumberTable.reader(), task, filter, memory));
    }

    private static long millis(String instant)
    {
        return instant.equals("null") ? Long.MAX_VALUE : Instant.parse(instant).toEpochMilli();
    }

    // Columns are only ever added at the end
    private static List<String> fit(List<String> rows, int columns)
    {
        return rows.stream()
                .map(row -> Stream.concat(Splitter.on(',').splitToStream(row), Stream.generate(() -> "null")).limit(columns).collect(Collectors.joining(",")))
                .toList();
    }

    private static TupleDomain<Integer> keyIs(long key)
    {
        return TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, key)));
    }

    private static List<String> withKey(List<String> rows, long key)
    {
        return rows.stream().filter(row -> row.startsWith(key + ",")).toList();
    }
}
