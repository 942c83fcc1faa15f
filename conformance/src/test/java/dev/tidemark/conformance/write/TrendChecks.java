package dev.tidemark.conformance.write;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Iterators;
import com.google.common.collect.Range;
import dev.tidemark.conformance.RandomQuery;
import dev.tidemark.conformance.write.Witness.Sight;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.AskedInstants;
import dev.tidemark.reader.history.Boundaries;
import dev.tidemark.reader.history.Boundaries.Unit;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.reader.plan.PlanOptions;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongPredicate;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Holds the tables {@code $by_minute}, {@code $by_hour} and {@code $by_day} against a {@link Witness}. It finds their instants by reading
 * a wall clock once a minute, and takes nothing of that from the product.
 */
record TrendChecks(WitnessChecks checks, GameClock clock)
{
    private static final long MINUTE = Duration.ofMinutes(1).toMillis();
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final Map<Unit, Long> LENGTHS = Map.of(Unit.MINUTE, MINUTE, Unit.HOUR, 60 * MINUTE, Unit.DAY, DAY);
    private static final int MAX_INSTANTS = 100;

    void check()
    {
        Witness witness = checks.witness();
        Random random = checks.random();
        long now = clock.tick();
        if (witness.at(now).isEmpty()) {
            // A skewed clock has put the only commits into the future
            return;
        }
        long pin = anyTime();
        // A session may be pinned to the past
        boolean pinned = random.nextInt(4) == 0 && pin > witness.completeFrom() && pin < now;
        Version version = pinned ? new Version.AtInstant(Instant.ofEpochMilli(pin)) : Version.LATEST;
        Query all = new Query(TableState.resolve(checks.tidemark().table(), version), pinned ? pin : now, !pinned);
        long start = witness.inEffect().getFirst().millis();

        for (Unit unit : Unit.values()) {
            long length = LENGTHS.get(unit);
            if (all.end() - start < MAX_INSTANTS * length) {
                check(all, unit, Range.all(), _ -> true, TupleDomain.all());
            }
            long middle = Math.min(all.end(), random.nextBoolean() ? anyTime() : clock.clockChange().orElse(start));
            long from = middle - length - random.nextLong(MAX_INSTANTS / 4 * length);
            long until = middle + random.nextLong(MAX_INSTANTS / 4 * length);
            check(all, unit, Range.closedOpen(from, until), _ -> true, TupleDomain.all());
            // All of this one is kept, so it cannot be refused
            long kept = Math.min(Math.max(from, Math.max(start, Math.min(witness.completeFrom(), all.end()) + 1)), until);
            Sight sight = witness.at(all.end()).orElseThrow();
            check(all, unit, Range.closedOpen(kept, until), _ -> true, checks.anyKeys(sight.schema(), sight.rows()));
            check(all, unit, Range.closedOpen(kept, until), instant -> instant / length % 3 > 0, TupleDomain.all());
            List<Long> instants = boundaries(unit, from, Math.min(until, all.end() + 1));
            for (int count = 0; count < 2 && !instants.isEmpty(); count++) {
                long instant = instants.get(random.nextInt(instants.size()));
                check(all, unit, Range.closedOpen(instant, instant + 1), _ -> true, TupleDomain.all());
            }
        }
    }

    private record Query(TableState last, long end, boolean followsLatest) {}

    private void check(Query query, Unit unit, Range<Long> range, LongPredicate test, TupleDomain<Integer> keys)
    {
        Witness witness = checks.witness();
        TableSchema schema = query.last().schema();
        long start = witness.inEffect().getFirst().millis();
        long until = Math.min(query.end() + 1, range.hasUpperBound() ? range.upperEndpoint() : Long.MAX_VALUE);
        List<Long> instants = boundaries(unit, range.hasLowerBound() ? range.lowerEndpoint() : start - 1, until).stream().filter(test::test).toList();
        if (instants.isEmpty() && range.hasUpperBound() && range.upperEndpoint() > query.end()) {
            // Such a question lies wholly in the future
            return;
        }
        String what = "By %s in %s where %s, up to %s".formatted(unit, range, keys, query.end());
        Map<Long, List<List<Object>>> found;
        try {
            found = read(query, new AskedInstants(new Boundaries(unit, clock.getZone()), ImmutableRangeSet.unionOf(List.of(range)), test), keys);
        }
        catch (TrinoException e) {
            boolean mayRefuse = range.hasLowerBound() && !instants.isEmpty() && (!isKept(instants.getFirst()) || instants.getLast() < start);
            if (mayRefuse && e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode())) {
                return;
            }
            throw new AssertionError(what + " was refused", e);
        }

        assertThat(instants).as("%s: the instants", what).containsAll(found.keySet());
        RandomQuery filter = new RandomQuery(schema.fields(), keys);
        Map<Sight, List<List<Object>>> expected = new IdentityHashMap<>();
        for (long instant : instants) {
            // Only a question without a start may pass over an instant that is not kept
            boolean answered = range.hasLowerBound() || isKept(instant) || found.containsKey(instant);
            if (answered && !witness.untraced.contains(instant) && (instant > witness.replacedAt() || instant < start)) {
                assertSameRows(
                        "%s: the instant %s".formatted(what, instant),
                        filter.matching(found.getOrDefault(instant, List.of())),
                        witness.at(instant)
                                .map(sight -> expected.computeIfAbsent(sight, _ -> filter.matching(checks.rowsAs(schema, sight))))
                                .orElse(List.of()));
            }
        }
    }

    private boolean isKept(long instant)
    {
        return instant > checks.witness().completeFrom();
    }

    private Map<Long, List<List<Object>>> read(Query query, AskedInstants asked, TupleDomain<Integer> keys)
    {
        Trend trend = new Trend(query.last(), Instant.ofEpochMilli(query.end()), query.followsLatest());
        TableSchema schema = query.last().schema();
        SplitReader reader = new SplitReader(checks.tidemark().reader().cache());
        List<List<Object>> rows = new ArrayList<>();
        Iterators.concat(trend.plan(asked, keys, PlanOptions.DEFAULT)).forEachRemaining(task ->
                rows.addAll(WitnessChecks.rows(Trend.columns(schema), memory -> trend.read(reader, task, ZoneId.of("UTC"), schema.fields(), keys, memory))));
        return rows.stream().collect(groupingBy(row -> ((Instant) row.getLast()).toEpochMilli(), mapping(row -> row.subList(0, row.size() - 1), toList())));
    }

    // A day begins when the clock first shows a date that it has not shown before
    private List<Long> boundaries(Unit unit, long from, long until)
    {
        List<Long> instants = new ArrayList<>();
        long minute = (from - (unit == Unit.DAY ? DAY : 0)) / 1000 * 1000;
        minute -= wallClock(minute).getSecond() * 1000L;
        LocalDate latestDate = wallClock(minute).toLocalDate();
        for (; minute < until; minute += MINUTE) {
            LocalDateTime time = wallClock(minute);
            boolean newDate = time.toLocalDate().isAfter(latestDate);
            latestDate = newDate ? time.toLocalDate() : latestDate;
            if (minute >= from && (unit == Unit.MINUTE || (unit == Unit.HOUR ? time.getMinute() == 0 : newDate))) {
                instants.add(minute);
            }
        }
        return instants;
    }

    private LocalDateTime wallClock(long millis)
    {
        return LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), clock.getZone());
    }

    private long anyTime()
    {
        List<Sight> sights = checks.witness().sights;
        return sights.get(checks.random().nextInt(sights.size())).millis();
    }
}
