package dev.tidemark.conformance.write;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitResult;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static dev.tidemark.format.snapshot.CommitKind.APPEND;
import static dev.tidemark.format.snapshot.CommitKind.OVERWRITE;
import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.airlift.slice.Slices.utf8Slice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Updates of tables whose engine folds records. Both Tidemark and Paimon must read what SQL says, before and after any compaction.
 */
final class TestUpdatesAsRecords
{
    private static final String PARTIAL = "merge-engine=partial-update";
    private static final String GROUP = PARTIAL + " fields.s.sequence-group=a,b";
    private static final String NUMBERS = "k INT, s INT, a INT, b INT";

    @TempDir
    Path directory;

    private int tables;

    @Test
    void testOneRowWritesOneSmallFile()
    {
        for (String options : List.of(PARTIAL, aggregating("sum"), PARTIAL + " deletion-vectors.enabled=true")) {
            WrittenTable table = create("k INT, a BIGINT, note STRING", options);
            table.with(IntStream.range(0, 20_000).mapToObj(key -> insert(key, 3, Long.toHexString(key * 0x9E3779B97F4A7C15L))).toList()).compact();
            DataFile large = getOnlyElement(table.files()).file();

            table.commit(table.prepareStatement(List.of(row(0, 3, "0")), List.of(row(0, 5, "0")), List.of()));
            assertThat(table.files()).hasSize(2).anyMatch(entry -> entry.file().equals(large));
            DataFile added = table.files().stream().map(ManifestEntry::file).filter(file -> !file.equals(large)).findAny().orElseThrow();
            assertThat(added.rowCount()).isEqualTo(1);
            assertThat(added.fileSize()).isLessThan(large.fileSize() / 50);
            assertThat(table.orphans()).isEmpty();
            assertThat(PaimonTable.of(table).rows()).hasSize(20_000).contains(row(0, 5, "0"));
        }
    }

    @Test
    void testPartialUpdate()
    {
        check(APPEND, NUMBERS, PARTIAL, row(1, 5, 2, null), row(1, 4, 2, 7));
        check(OVERWRITE, NUMBERS, PARTIAL, row(1, 5, 2, 3), row(1, 5, null, 3));
        check(APPEND, "k INT, a INT NOT NULL, b INT", PARTIAL, row(1, 2, 3), row(1, 2, 4));
        check(APPEND, NUMBERS, PARTIAL + " sequence.field=s", row(1, 5, 2, 3), row(1, 5, 9, 3));
        check(OVERWRITE, NUMBERS, PARTIAL + " sequence.field=s", row(1, 5, 2, 3), row(1, 4, 9, 3));
        check(APPEND, NUMBERS, "ignore-delete=true", row(1, 5, 2, 3), row(1, 5, null, 3));
    }

    @Test
    void testSequenceGroups()
    {
        check(APPEND, NUMBERS, GROUP, row(1, 5, 2, 3), row(1, 5, null, 3));
        check(APPEND, NUMBERS, GROUP, row(1, 5, 2, 3), row(1, 6, 2, 3));
        check(APPEND, NUMBERS, GROUP + " fields.a.aggregate-function=sum", row(1, 5, 2, 3), row(1, 5, 2, 4));
        check(OVERWRITE, NUMBERS, GROUP, row(1, 5, 2, 3), row(1, 4, 2, 3));
        check(OVERWRITE, NUMBERS, GROUP, row(1, null, null, null), row(1, null, 2, null));
        // A key's only record shows values that have no sequence. A second record would hide them.
        check(OVERWRITE, NUMBERS, PARTIAL + " fields.s.sequence-group=a", row(1, null, 2, 3), row(1, null, 2, 4));
    }

    @Test
    void testFunctions()
    {
        checkFunction(APPEND, "sum", "INT", 3, -5);
        checkFunction(APPEND, "sum", "DECIMAL(30, 2)", new BigDecimal("1.25"), new BigDecimal("0.10"));
        checkFunction(OVERWRITE, "sum", "TINYINT", -100, 27);
        checkFunction(OVERWRITE, "sum", "BIGINT", Long.MIN_VALUE, Long.MAX_VALUE);
        checkFunction(OVERWRITE, "sum", "DOUBLE", 1.0, 2.0);
        checkFunction(APPEND, "sum", "DOUBLE", null, 2.0);
        checkFunction(OVERWRITE, "product", "INT", 2, 4);
        checkFunction(APPEND, "max", "INT", 2, 4);
        checkFunction(OVERWRITE, "max", "INT", 4, 2);
        checkFunction(APPEND, "last_value", "INT", 4, null);
        checkFunction(OVERWRITE, "first_value", "INT", null, 2);
        checkFunction(APPEND, "first_non_null_value", "INT", null, 2);
        checkFunction(APPEND, "bool_or", "BOOLEAN", false, true);
        checkFunction(APPEND, "listagg", "STRING", "a,b", "a,b,c");
        checkFunction(OVERWRITE, "listagg", "STRING", "a,b", "a,x,c");
        checkFunction(APPEND, "collect", "ARRAY<INT>", row(1), row(1, 1, 2));
        checkFunction(OVERWRITE, "collect", "ARRAY<INT>", row(1, 2), row(1));
        checkFunction(APPEND, "merge_map", "MAP<INT, INT>", Map.of(1L, 1L), Map.of(1L, 2L));
        checkFunction(OVERWRITE, "rbm32", "BYTES", utf8Slice("no"), utf8Slice("bitmap"));
        check(APPEND, "k INT, a DOUBLE NOT NULL, b INT", aggregating("sum"), row(1, 0.5, 1), row(1, 0.5, 2));
        check(APPEND, "k INT, a DECIMAL(30, 2) NOT NULL, b INT", aggregating("product"), row(1, new BigDecimal("2.50"), 1), row(1, new BigDecimal("2.50"), 2));
    }

    @Test
    void testDifferencesDoNotOverflowWithoutTheOldValue()
    {
        WrittenTable table = create("k INT, a TINYINT, note STRING", aggregating("sum") + " fields.note.aggregate-function=last_value");
        table.with(IntStream.range(0, 5_000).mapToObj(key -> insert(key, -100, Long.toHexString(key * 0x9E3779B97F4A7C15L))).toList()).compact();
        table.write(insert(0, 125, "0"));
        for (int value = 25; value < 50; value += 5) {
            table.commit(table.prepareStatement(List.of(row(0, value, "0")), List.of(row(0, value + 5, "0")), List.of()));
        }
        PaimonTable.of(table).commit(insert(1, 1, "1")).compact(false);
        assertThat(table.rows()).contains(row(0, 50, "0"));
    }

    @Test
    void testInputChangelogHasTheRecords()
    {
        WrittenTable table = create(NUMBERS, aggregating("sum") + " changelog-producer=input").with(insert(1, 5, 2, 3));
        table.commit(table.prepareStatement(List.of(row(1, 5, 2, 3)), List.of(row(1, 5, 9, 3)), List.of(row(2, 1, 1, 1))));
        assertThat(changelogSince(table, 1)).containsExactly(row("+I", 1, 5, 7, 3), row("+I", 2, 1, 1, 1));
        assertRows(table, List.of(row(1, 5, 9, 3), row(2, 1, 1, 1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lookup", "full-compaction"})
    void testComputedChangelogHasTheRows(String producer)
    {
        WrittenTable table = create(NUMBERS, aggregating("sum") + " changelog-producer=" + producer).with(insert(1, 5, 2, 3));
        long before = PaimonTable.of(table).latestSnapshotId();
        table.commit(table.prepareStatement(List.of(row(1, 5, 2, 3)), List.of(row(1, 5, 9, 3)), List.of()));
        assertThat(changelogSince(table, before)).containsExactly(row("-U", 1, 5, 2, 3), row("+U", 1, 5, 9, 3));
    }

    @Test
    void testOtherWriters()
    {
        WrittenTable table = create("k INT, a INT", aggregating("sum")).with(insert(1, 3), insert(2, 3)).with(insert(1, 1));
        List<CommitMessage> update = table.prepareStatement(List.of(row(1, 4)), List.of(row(1, 10)), List.of());
        List<CommitMessage> rival = table.prepareStatement(List.of(row(1, 4)), List.of(row(1, 20)), List.of());
        List<CommitMessage> late = table.prepare(List.of(insert(1, 100)));
        PaimonTable.of(table).commit(insert(0, 1), insert(2, 1), insert(3, 1)).compact(true);
        assertThat(table.commit(update).snapshots().getFirst().commitKind()).isEqualTo(APPEND);
        assertThatThrownBy(() -> table.commit(rival)).hasMessageContaining("has been changed since it was read");
        table.commit(late);
        assertRows(table, List.of(row(0, 1), row(1, 110), row(2, 4), row(3, 1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {PARTIAL, "merge-engine=deduplicate"})
    void testOverwriteThatLeavesTheRowAsItWas(String options)
    {
        WrittenTable table = create("k INT, a INT", options).with(insert(9, 1));
        List<CommitMessage> update = table.prepareStatement(List.of(row(9, 1)), List.of(row(9, 2)), List.of());
        PaimonTable.of(table).overwrite(insert(1, 1), insert(2, 1), insert(3, 1), insert(4, 1), insert(9, 1));
        table.commit(update);
        assertRows(table, List.of(row(1, 1), row(2, 1), row(3, 1), row(4, 1), row(9, 2)));
        assertThat(table.orphans()).isEmpty();
    }

    @Test
    void testRetractionIsNotForgotten()
    {
        WrittenTable table = create("k INT, a ARRAY<INT>, b INT", aggregating("collect")).with(insert(1, row(1, 2), 1)).with(delete(1, row(2), null));
        table.commit(table.prepareStatement(List.of(row(1, row(1), 1)), List.of(row(1, row(1), 2)), List.of()));
        assertThat(table.files()).extracting(entry -> entry.file().rowCount()).containsExactly(1L);
        assertRows(table, List.of(row(1, row(1), 2)));
    }

    @Tag("long")
    @TestFactory
    Stream<DynamicTest> testRandomUpdates()
    {
        List<String> engines = List.of(
                PARTIAL,
                GROUP,
                GROUP + " fields.a.aggregate-function=sum",
                PARTIAL + " fields.s.sequence-group=a fields.a.aggregate-function=last_non_null_value",
                PARTIAL + " sequence.field=s",
                aggregating("sum") + " fields.b.aggregate-function=max",
                aggregating("first_value") + " fields.b.aggregate-function=last_value");
        List<String> extras = List.of("", " changelog-producer=input", " changelog-producer=lookup", " bucket=-1", " deletion-vectors.enabled=true");
        return Seeds.forSeeds(engines.size(), (seed, random, log) -> {
            String options = engines.get(seed % engines.size()) + extras.get(random.nextInt(extras.size()));
            log.add(options);
            WrittenTable table = create(NUMBERS, options + " num-sorted-run.compaction-trigger=" + random.nextInt(2, 6));
            Supplier<Object> value = () -> random.nextInt(5) == 0 ? null : (Object) random.nextLong(9);
            for (int step = 0; step < 6; step++) {
                table.write(insert(random.nextInt(2), random.nextInt(9), value.get(), value.get()));
                List<List<Object>> rows = new ArrayList<>(table.rows());
                List<Object> old = rows.remove(random.nextInt(rows.size()));
                List<Object> wanted = new ArrayList<>(old);
                wanted.set(random.nextInt(1, 4), value.get());
                log.add(old + " becomes " + wanted);
                WrittenTable updater = options.contains("deletion") ? table : new WrittenTable(table.table(), WriteOptions.DEFAULT.withoutCompaction());
                updater.commit(updater.prepareStatement(List.of(old), List.of(wanted), List.of()));
                assertThat(table.rows()).contains(wanted).hasSize(rows.size() + 1);
                PaimonTable.of(table).assertRows(table.rows());
            }
            assertThat(table.orphans()).isEmpty();
        });
    }

    private void checkFunction(CommitKind kind, String function, String type, Object old, Object wanted)
    {
        check(kind, "k INT, a " + type, aggregating(function), row(1, old), row(1, wanted));
    }

    private void check(CommitKind kind, String columns, String options, List<Object> old, List<Object> wanted)
    {
        WrittenTable table = create(columns, options).with(new Change(RowKind.INSERT, old));
        CommitResult result = table.commit(table.prepareStatement(List.of(old), List.of(wanted), List.of()));
        assertThat(result.snapshots().getFirst().commitKind()).as("%s to %s under %s", old, wanted, options).isEqualTo(kind);
        assertThat(table.orphans()).isEmpty();
        assertRows(table, List.of(wanted));
        table.compact().assertRows(List.of(wanted));
    }

    private static void assertRows(WrittenTable table, List<List<Object>> expected)
    {
        table.assertRows(expected);
        PaimonTable.of(table).assertRows(expected);
    }

    private static List<List<Object>> changelogSince(WrittenTable table, long snapshot)
    {
        PaimonTable paimon = PaimonTable.of(table);
        return paimon.suffixed("audit_log").rows("incremental-between=%s,%s".formatted(snapshot, paimon.latestSnapshotId()));
    }

    private static String aggregating(String function)
    {
        return "merge-engine=aggregation fields.a.aggregate-function=" + function;
    }

    private WrittenTable create(String columns, String options)
    {
        String all = "primary-key=k " + (options.contains("bucket=") ? "" : "bucket=1 ") + options;
        return new WrittenTable(new PaimonWarehouse(directory).create("t" + tables++, columns, all.split(" ")).tidemark());
    }
}
