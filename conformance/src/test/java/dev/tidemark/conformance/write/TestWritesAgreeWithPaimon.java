package dev.tidemark.conformance.write;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.RandomDefinition;
import dev.tidemark.conformance.RandomDefinition.Engine;
import dev.tidemark.conformance.RandomHistory;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static dev.tidemark.writer.TableRows.assertSameRows;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Two tables of one random definition get the same records and the same compactions: one from Paimon alone, the other
 * mostly from Tidemark. Their rows and their changelogs must stay equal, even where the engine's result depends on
 * when it was applied.
 */
final class TestWritesAgreeWithPaimon
{
    private static final int STEPS = 8;
    private static final List<Engine> ENGINES = List.of(
            Engine.DEDUPLICATE, Engine.PARTIAL_UPDATE, Engine.AGGREGATION, Engine.FIRST_ROW, Engine.APPEND, Engine.AGGREGATION, Engine.DEDUPLICATE);

    @TempDir
    static Path directory;

    @TestFactory
    Stream<DynamicTest> testRandomTables()
    {
        return Seeds.forSeeds(7, TestWritesAgreeWithPaimon::check);
    }

    private static void check(int seed, Random random, List<String> log)
    {
        long tableSeed = random.nextLong();
        Supplier<RandomDefinition> definitions = () -> new RandomDefinition(new Random(tableSeed), ENGINES.get(seed % ENGINES.size()));
        RandomDefinition definition = definitions.get();
        RandomHistory history = new RandomHistory(random, definition);
        PaimonWarehouse warehouse = new PaimonWarehouse(directory);
        PaimonTable oracle = definition.create(warehouse, "oracle" + seed);
        PaimonTable shared = definition.create(warehouse, "shared" + seed);
        WrittenTable tidemark = new WrittenTable(shared.tidemark());
        log.add(definition.toString());

        boolean keyed = tidemark.schema().hasPrimaryKey();
        boolean logs = ChangelogProducer.of(tidemark.schema().options()) != ChangelogProducer.NONE;
        if (keyed && !logs && !MergeOptions.of(tidemark.schema()).lookup() && random.nextInt(4) == 0) {
            logs = true;
            log.add("changelog-producer=full-compaction");
            List.of(oracle, shared).forEach(table -> table.setOptions("changelog-producer=full-compaction"));
            tidemark = new WrittenTable(shared.tidemark(), WriteOptions.DEFAULT.withoutCompaction());
        }
        // No choice of files may depend on their sizes, which differ
        List.of(oracle, shared).forEach(table -> table.setOptions("num-sorted-run.compaction-trigger=1000", "num-levels=4", "compaction.size-ratio=-100"));

        List<RandomHistory> alterations = Stream.generate(() -> new RandomHistory(new Random(~tableSeed), definitions.get())).limit(2).toList();
        for (int step = 0; step < STEPS; step++) {
            int draw = shared.load().latestSnapshot().isEmpty() ? Integer.MAX_VALUE : random.nextInt(10);
            if (draw == 0) {
                log.add("Tidemark compacts");
                if (keyed) {
                    oracle.compact(true);
                }
                tidemark.compact();
            }
            // After DOUBLE to INT to STRING, 0.25 reads as '0.25' or '0' by whether its file was rewritten in between, which goes by its size
            else if (draw == 1 && log.stream().noneMatch(done -> done.startsWith("change "))) {
                log.add(alterations.get(0).alter(oracle));
                alterations.get(1).alter(shared);
            }
            else {
                List<Change> changes = withPlainFirstRecords(history.changes(oracle.load().rowType()), oracle);
                log.add((draw < 4 ? "Paimon" : "Tidemark") + " writes " + (changes.size() > 4 ? changes.size() + " records" : changes));
                oracle.commit(changes);
                if (draw < 4) {
                    shared.commit(changes);
                }
                else {
                    tidemark.commit(tidemark.prepare(changes));
                }
            }
            PaimonTable.of(tidemark).assertRows(oracle.rows());
        }
        if (logs) {
            assertSameRows("The changelog", changelog(shared), changelog(oracle));
        }
        assertThat(tidemark.orphans()).isEmpty();
    }

    /**
     * Leaves out the records on which the two writers are known to differ; see docs/compatibility.md. When Paimon rewrites a level-0 file of a
     * lookup table, it runs the merge engine even on a key's only record, and Tidemark keeps that record as it is. So in such a table, a new key
     * starts with a record that the engine does not change: no retraction, no null in a sequence column, and no blank text.
     */
    private static List<Change> withPlainFirstRecords(List<Change> changes, PaimonTable table)
    {
        TableSchema schema = table.tidemark().schemas().latest();
        if (!schema.hasPrimaryKey()) {
            return changes;
        }
        MergeOptions merge = MergeOptions.of(schema);
        if (!merge.lookup() || (merge.engine() != MergeEngine.AGGREGATION && merge.engine() != MergeEngine.PARTIAL_UPDATE)) {
            return changes;
        }
        List<Field> key = schema.fields().stream().filter(field -> schema.primaryKeys().contains(field.name())).toList();
        List<Field> sequences = merge.sequenceGroups().stream().flatMap(group -> group.sequence().stream()).toList();
        Set<List<Object>> started = table.rows().stream().map(row -> valuesOf(schema, key, row)).collect(toCollection(HashSet::new));
        List<Change> kept = new ArrayList<>();
        for (Change change : changes) {
            List<Object> row = change.values();
            boolean blank = row.stream().anyMatch(value -> value instanceof String text && text.isBlank());
            if (!RowKind.isRetraction(change.kind().code()) && !valuesOf(schema, sequences, row).contains(null) && !blank) {
                started.add(valuesOf(schema, key, row));
            }
            if (started.contains(valuesOf(schema, key, row))) {
                kept.add(change);
            }
        }
        return kept;
    }

    private static List<Object> valuesOf(TableSchema schema, List<Field> columns, List<Object> row)
    {
        return columns.stream().map(column -> row.get(schema.fields().indexOf(column))).toList();
    }

    private static List<List<Object>> changelog(PaimonTable table)
    {
        return table.load().latestSnapshot().isEmpty()
                ? List.of()
                : table.suffixed("audit_log").rows("incremental-between=0," + table.latestSnapshotId(), "incremental-between-scan-mode=changelog");
    }
}
