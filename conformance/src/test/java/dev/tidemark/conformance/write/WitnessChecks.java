package dev.tidemark.conformance.write;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.google.common.collect.Sets;
import dev.tidemark.conformance.RandomQuery;
import dev.tidemark.conformance.write.Witness.Sight;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.evolution.PageEvolution;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableChanges;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.WrittenTable;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static dev.tidemark.reader.history.KeyVersions.VALID_FROM;
import static dev.tidemark.reader.history.KeyVersions.VALID_TO;
import static dev.tidemark.reader.history.TableChanges.COMMIT_TIME;
import static dev.tidemark.testing.PlainValues.types;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Holds every way into a table's past against a {@link Witness}.
 */
record WitnessChecks(Witness witness, TidemarkPlayer tidemark, GameClock clock, Random random)
{
    private static final int FILTERS = 4;

    /**
     * @param share of the states, how many to read: 1 for all
     */
    void check(double share)
    {
        for (Sight sight : witness.sights) {
            if (random.nextDouble() < share) {
                checkInstant(sight.millis() - 1, false);
                checkInstant(sight.millis(), true);
                if (sight.commit()) {
                    checkSnapshot(sight);
                }
            }
        }
        checkInstant(clock.millis(), false);
        long from = witness.completeFrom();
        if (from != Long.MAX_VALUE) {
            TableState latest = TableState.resolve(tidemark.table(), Version.LATEST);
            List<Sight> all = witness.inEffect();
            List<Sight> sights = all.subList(Math.max(0, Iterables.indexOf(all, sight -> sight.millis() > from || sight == all.getLast()) - 1), all.size());
            sights = sights.getLast().millis() <= from ? List.of(sights.getLast()) : sights;
            checkChanges(latest, sights, from);
            if (latest.schema().hasPrimaryKey()) {
                checkVersions(latest, sights, from);
            }
            checkDiff(anyTime(sights, from), anyTime(sights, from));
            checkDiff(anyTime(sights, from), anyTime(sights, from));
            new TrendChecks(this, clock).check();
        }
    }

    /**
     * Empty if the instant is refused.
     */
    Optional<TableState> find(Version version)
    {
        try {
            TableState state = TableState.resolve(tidemark.table(), version);
            Planner.plan(state, TupleDomain.all(), PlanOptions.DEFAULT);
            return Optional.of(state);
        }
        catch (TrinoException e) {
            if (!e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode())) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private void checkInstant(long millis, boolean alsoByKey)
    {
        Version version = new Version.AtInstant(Instant.ofEpochMilli(millis));
        Optional<Sight> seen = witness.at(millis);
        if (seen.isEmpty()) {
            Optional<TableState> state = find(version);
            assertThat(state.flatMap(TableState::snapshot)).as("the snapshot before the first commit").isEmpty();
            assertThat(state.isPresent() && millis < tidemark.table().schemas().get(0).timeMillis()).as("a state before the table existed").isFalse();
        }
        else if (!witness.untraced.contains(millis) && (!witness.lost.contains(millis) || find(version).isPresent())) {
            TableState state = TableState.resolve(tidemark.table(), version);
            checkState("The state at " + millis, state, seen.get(), TupleDomain.all());
            if (alsoByKey) {
                checkState("Some keys at " + millis, state, seen.get(), anyKeys(seen.get().schema(), seen.get().rows()));
            }
        }
    }

    private void checkSnapshot(Sight sight)
    {
        long id = sight.snapshotId();
        List<Sight> holders = witness.sights.stream().filter(other -> other.commit() && other.snapshotId() == id).toList();
        boolean kept = tidemark.table().snapshots().exists(id);
        Version version = new Version.AtSnapshot(id);
        // A commit that is lost can share its millisecond with the first that is not
        boolean lost = witness.lost.contains(sight.millis()) || witness.lost.contains(sight.millis() - 1) || witness.untraced.contains(sight.millis());
        if (kept || (holders.size() == 1 && !lost)) {
            checkState("Snapshot " + id, TableState.resolve(tidemark.table(), version), holders.getLast(), TupleDomain.all());
        }
        else {
            find(version).ifPresent(state -> {
                Sight holder = holders.stream().filter(other -> other.millis() == state.snapshot().orElseThrow().timeMillis()).findFirst().orElseThrow();
                checkState("The expired snapshot " + id, state, holder, TupleDomain.all());
            });
        }
    }

    private void checkState(String what, TableState state, Sight sight, TupleDomain<Integer> filter)
    {
        List<Field> columns = state.schema().fields();
        assertThat(state.snapshot().orElseThrow().id()).as("%s: its snapshot", what).isEqualTo(sight.snapshotId());
        assertThat(columns).as("%s: its columns", what).isEqualTo(sight.schema().fields());
        // Paimon reads a run of zeros in ORC with the sign of the first
        boolean hadOrc = witness.sights.stream().anyMatch(any -> any.schema().options().get("file.format").equals(Optional.of("orc")));
        Function<List<List<Object>>, List<List<Object>>> compared =
                rows -> new RandomQuery(columns, filter).matching(hadOrc ? Lists.transform(rows, WitnessChecks::asSqlCompares) : rows);
        assertSameRows(what, compared.apply(tidemark.reader().rows(state, columns, filter)), compared.apply(sight.rows()));
    }

    private void checkChanges(TableState latest, List<Sight> sights, long from)
    {
        TableSchema schema = latest.schema();
        List<List<Object>> expected = new ArrayList<>();
        List<List<Object>> before = List.of();
        for (Sight sight : sights) {
            List<List<Object>> after = rowsAs(schema, sight);
            if (sight.millis() > from) {
                difference(schema, before, after).forEach(change -> expected.add(join(change, List.of(sight.snapshotId(), timeOf(sight)))));
            }
            before = after;
        }
        TableChanges changes = new TableChanges(latest, false);
        List<Field> columns = changes.columns();
        int time = columns.indexOf(COMMIT_TIME);
        Function<TupleDomain<Integer>, List<List<Object>>> read = filter -> rows(columns, memory -> changes.read(filter, memory));
        List<List<Object>> found = read.apply(TupleDomain.all());
        List<List<Object>> since = found.stream().filter(row -> millis(row.get(time)) > from).map(row -> row.subList(0, time + 1)).toList();
        assertSameRows("$changes after " + from, since, expected);
        for (int count = 0; count < FILTERS; count++) {
            Sight sight = sights.get(random.nextInt(sights.size()));
            checkFilter("$changes", columns, read, found, schema, sight, switch (random.nextInt(4)) {
                case 0 -> Map.of();
                case 1 -> Map.of(KeyVersions.SNAPSHOT_ID.id(), Domain.singleValue(BIGINT, sight.snapshotId()));
                case 2 -> Map.of(COMMIT_TIME.id(), times(anyTime(sights, from), Long.MAX_VALUE, false));
                default -> Map.of(COMMIT_TIME.id(), times(anyTime(sights, from), anyTime(sights, from), false));
            });
        }
    }

    private void checkVersions(TableState latest, List<Sight> sights, long from)
    {
        TableSchema schema = latest.schema();
        List<List<Object>> expected = new ArrayList<>();
        Map<List<Object>, List<Object>> starts = new HashMap<>();
        for (Sight sight : sights) {
            Set<List<Object>> rows = new HashSet<>(rowsAs(schema, sight));
            for (List<Object> ended : List.copyOf(Sets.difference(starts.keySet(), rows))) {
                expected.add(join(join(starts.remove(ended), List.of(timeOf(sight))), ended));
            }
            rows.forEach(row -> starts.putIfAbsent(row, List.of(sight.snapshotId(), timeOf(sight))));
        }
        starts.forEach((row, start) -> expected.add(join(join(start, Collections.singletonList(null)), row)));

        KeyVersions versions = KeyVersions.markingStarts(latest, false);
        List<Field> columns = versions.columns();
        Function<TupleDomain<Integer>, List<List<Object>>> read = filter -> versions.plan(filter).stream()
                .flatMap(task -> rows(columns, memory -> versions.read(new SplitReader(tidemark.reader().cache()), task, filter, memory)).stream())
                .toList();
        List<List<Object>> found = read.apply(TupleDomain.all());
        assertSameRows("$versions after " + from, after(from, Lists.transform(found, row -> row.subList(0, row.size() - 1))), after(from, expected));
        assertThat(found).as("versions with an unknown start").noneMatch(row -> row.getLast().equals(true) && millis(row.get(1)) > from);
        for (int count = 0; count < FILTERS; count++) {
            long time = anyTime(sights, from);
            checkFilter("$versions", columns, read, found, schema, sights.get(random.nextInt(sights.size())), switch (random.nextInt(5)) {
                case 0 -> Map.of();
                case 1 -> Map.of(VALID_FROM.id(), times(0, time, false), VALID_TO.id(), times(time + 1, Long.MAX_VALUE, true));
                case 2 -> Map.of(VALID_FROM.id(), times(time, anyTime(sights, from), false));
                case 3 -> Map.of(VALID_TO.id(), times(time + 1, anyTime(sights, from) + 1, false));
                default -> Map.of(VALID_TO.id(), Domain.onlyNull(VALID_TO.type().storedType()));
            });
        }
    }

    // The versions that held after a time. Those that began by then lose their start.
    private static List<List<Object>> after(long from, List<List<Object>> versions)
    {
        return versions.stream()
                .filter(row -> millis(row.get(2)) > from)
                .map(row -> millis(row.get(1)) > from ? row : row.subList(2, row.size()))
                .toList();
    }

    private void checkFilter(
            String what,
            List<Field> columns,
            Function<TupleDomain<Integer>, List<List<Object>>> read,
            List<List<Object>> unfiltered,
            TableSchema schema,
            Sight sight,
            Map<Integer, Domain> domains)
    {
        TupleDomain<Integer> keys = domains.isEmpty() || random.nextInt(3) == 0 ? anyKeys(schema, rowsAs(schema, sight)) : TupleDomain.all();
        TupleDomain<Integer> filter = keys.intersect(TupleDomain.withColumnDomains(domains));
        RandomQuery query = new RandomQuery(columns, filter);
        assertSameRows(what + " where " + filter, query.matching(read.apply(filter)), query.matching(unfiltered));
    }

    private void checkDiff(long one, long other)
    {
        Sight first = witness.at(Math.min(one, other)).orElseThrow();
        Sight second = witness.at(Math.max(one, other)).orElseThrow();
        TableDiff diff = TableDiff.of(
                TableState.resolve(tidemark.table(), new Version.AtInstant(Instant.ofEpochMilli(Math.min(one, other)))),
                TableState.resolve(tidemark.table(), new Version.AtInstant(Instant.ofEpochMilli(Math.max(one, other)))));
        Table table = tidemark.table();
        SplitReader reader = new SplitReader(tidemark.reader().cache());
        List<List<Object>> found = diff.plan(table, TupleDomain.all()).stream()
                .flatMap(scope -> rows(diff.columns(), memory -> diff.read(table, reader, scope, TupleDomain.all(), false, memory)).stream())
                .toList();
        TableSchema schema = second.schema();
        assertSameRows("table_diff of %s and %s".formatted(one, other), found, difference(schema, rowsAs(schema, first), rowsAs(schema, second)));
    }

    static List<List<Object>> difference(TableSchema schema, List<List<Object>> before, List<List<Object>> after)
    {
        Multiset<List<Object>> left = Multisets.difference(HashMultiset.create(before), HashMultiset.create(after));
        Multiset<List<Object>> came = Multisets.difference(HashMultiset.create(after), HashMultiset.create(before));
        Function<List<Object>, List<Object>> key = row -> schema.hasPrimaryKey()
                ? schema.primaryKeyFields().stream().map(field -> row.get(schema.fields().indexOf(field))).toList()
                : row;
        Set<List<Object>> updated = Sets.intersection(left.stream().map(key).collect(toImmutableSet()), came.stream().map(key).collect(toImmutableSet()));
        return Stream.concat(
                        left.stream().map(row -> join(List.of(updated.contains(key.apply(row)) ? "update_before" : "delete"), row)),
                        came.stream().map(row -> join(List.of(updated.contains(key.apply(row)) ? "update_after" : "insert"), row)))
                .toList();
    }

    // TestCasts holds these conversions against Paimon's
    List<List<Object>> rowsAs(TableSchema schema, Sight sight)
    {
        PageEvolution evolution = new PageEvolution(tidemark.table(), sight.schema(), schema.fields());
        int[] inputs = evolution.inputs().stream().mapToInt(sight.schema().fields()::indexOf).toArray();
        Page rows = WrittenTable.page(sight.schema(), sight.rows()).getColumns(inputs);
        return PlainValues.rows(types(schema.fields()), evolution.convert(rows)).stream().map(WitnessChecks::asSqlCompares).toList();
    }

    static List<List<Object>> rows(List<Field> columns, Function<AggregatedMemoryContext, PageStream> opener)
    {
        return WrittenTable.withMemory(memory -> TableRows.rows(columns, opener.apply(memory))).stream().map(WitnessChecks::asSqlCompares).toList();
    }

    // A zero has no sign
    static List<Object> asSqlCompares(List<?> values)
    {
        return values.stream()
                .<Object>map(value -> switch (value) {
                    case Double number -> number + 0.0;
                    case Float number -> number + 0.0f;
                    case List<?> members -> asSqlCompares(members);
                    case null, default -> value;
                })
                .toList();
    }

    private long anyTime(List<Sight> sights, long from)
    {
        return Math.max(from, sights.get(random.nextInt(sights.size())).millis());
    }

    private static Domain times(long one, long other, boolean orNull)
    {
        Type type = COMMIT_TIME.type().storedType();
        long least = packDateTimeWithZone(Math.min(one, other), UTC_KEY);
        Range range = other == Long.MAX_VALUE
                ? Range.greaterThanOrEqual(type, least)
                : Range.range(type, least, true, packDateTimeWithZone(Math.max(one, other), UTC_KEY), true);
        return Domain.create(ValueSet.ofRanges(range), orNull);
    }

    // A filter on the key and the partition that a row passes
    TupleDomain<Integer> anyKeys(TableSchema schema, List<List<Object>> rows)
    {
        Map<Integer, Domain> domains = new HashMap<>();
        List<Object> row = rows.isEmpty() ? List.of() : rows.get(random.nextInt(rows.size()));
        for (int column = 0; column < row.size(); column++) {
            Field field = schema.fields().get(column);
            Type type = field.type().storedType();
            Object value = PlainValues.toNative(type, row.get(column));
            if (field.name().matches("p|k\\d") && value != null && !TypeUtils.isFloatingPointNaN(type, value) && random.nextInt(4) > 0) {
                Range range = random.nextInt(3) == 0 ? Range.greaterThanOrEqual(type, value) : Range.equal(type, value);
                domains.put(field.id(), Domain.create(ValueSet.ofRanges(range), false));
            }
        }
        return TupleDomain.withColumnDomains(domains);
    }

    private static Instant timeOf(Sight sight)
    {
        return Instant.ofEpochMilli(sight.millis());
    }

    private static long millis(Object instant)
    {
        return instant == null ? Long.MAX_VALUE : ((Instant) instant).toEpochMilli();
    }

    private static List<Object> join(List<?> first, List<?> second)
    {
        return Stream.<Object>concat(first.stream(), second.stream()).toList();
    }
}
