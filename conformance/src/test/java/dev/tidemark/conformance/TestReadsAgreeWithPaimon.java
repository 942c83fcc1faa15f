package dev.tidemark.conformance;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.tidemark.conformance.RandomDefinition.Engine;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.writer.TableRows;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

/**
 * Paimon writes a random history to a random table. Every snapshot must then read as Paimon reads it, under any filter, projection,
 * split size, batch size and cache. {@code -Dtidemark.seeds=500} tries more tables, and {@code -Dtidemark.first-seed} others.
 */
final class TestReadsAgreeWithPaimon
{
    private static final int STEPS = 7;
    private static final int QUERIES = 5;

    @TempDir
    static Path directory;

    @TestFactory
    Stream<DynamicTest> testRandomTables()
    {
        int first = Integer.getInteger("tidemark.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("tidemark.seeds", 12)).mapToObj(seed -> dynamicTest("seed " + seed, () -> check(seed)));
    }

    private static void check(int seed)
    {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        List<Engine> engines = List.of(Engine.DEDUPLICATE, Engine.PARTIAL_UPDATE, Engine.AGGREGATION, Engine.FIRST_ROW, Engine.DEDUPLICATE, Engine.PARTIAL_UPDATE, Engine.AGGREGATION, Engine.APPEND);
        RandomDefinition definition = new RandomDefinition(random, engines.get(seed % engines.size()));
        RandomHistory history = new RandomHistory(random, definition);
        PaimonTable table = definition.create(new PaimonWarehouse(directory), "t" + seed);
        List<String> log = new ArrayList<>(List.of("seed " + seed, definition.toString()));
        for (int step = 0; step < STEPS; step++) {
            log.add(history.step(table) + " -> snapshot " + table.load().snapshotManager().latestSnapshotId());
        }

        // The caches outlive each snapshot, so that later ones are refined from earlier ones
        List<MergeCache> caches = List.of(new MergeCache(0), new MergeCache(300), new MergeCache(16 << 20), new MergeCache(16 << 20));
        Map<Field, List<Object>> seenValues = new HashMap<>();
        long latest = requireNonNullElse(table.load().snapshotManager().latestSnapshotId(), 0L);
        for (long id = 1; id <= latest + 1; id++) {
            Version version = id > latest ? Version.LATEST : new Version.AtSnapshot(id);
            List<List<Object>> expected = id > latest ? table.rows() : table.rowsAt(id);
            TableState state = TableState.resolve(table.tidemark(), version);
            List<Field> fields = state.schema().fields();
            for (int column = 0; column < fields.size(); column++) {
                for (List<Object> row : expected) {
                    if (row.get(column) != null) {
                        seenValues.computeIfAbsent(fields.get(column), _ -> new ArrayList<>()).add(row.get(column));
                    }
                }
            }

            for (int number = 0; number < QUERIES; number++) {
                RandomQuery query = number == QUERIES / 2 ? new RandomQuery(fields, TupleDomain.all()) : RandomQuery.draw(random, fields, seenValues);
                int cache = random.nextInt(caches.size());
                TableRows reader = new TableRows(
                        table.tidemark(),
                        caches.get(cache),
                        random.nextBoolean() ? PlanOptions.DEFAULT : new PlanOptions(random.nextInt(3_000, 30_000), false),
                        random.nextBoolean() ? ReadOptions.DEFAULT : new ReadOptions(false, random.nextInt(1, Math.max(8, expected.size() / 4))));
                String description = "%s, %s, cache %s, %s, %s\n%s".formatted(version, query, cache, reader.planOptions(), reader.readOptions(), String.join("\n", log));
                compare(description, query.matching(query.project(fields, expected)), () -> query.matching(reader.rows(state, query.columns(), query.filter())));
            }
        }
    }

    private static void compare(String description, List<List<Object>> expectedRows, Supplier<List<List<Object>>> read)
    {
        Multiset<List<Object>> expected = HashMultiset.create(expectedRows);
        Multiset<List<Object>> actual;
        try {
            actual = HashMultiset.create(read.get());
        }
        catch (RuntimeException e) {
            throw new AssertionError(e + " in " + description, e);
        }
        if (!actual.equals(expected)) {
            fail("%s rows instead of %s\nmissing: %s\nextra: %s\n%s", actual.size(), expected.size(), some(expected, actual), some(actual, expected), description);
        }
    }

    private static List<List<Object>> some(Multiset<List<Object>> rows, Multiset<List<Object>> except)
    {
        return Multisets.difference(rows, except).stream().sorted(comparing(Object::toString)).limit(3).toList();
    }
}
