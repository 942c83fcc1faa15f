package dev.tidemark.conformance.write;

import com.google.common.collect.Iterables;
import dev.tidemark.conformance.Change;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonValues;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.TidemarkTable;
import dev.tidemark.conformance.write.ModelTable.Rule;
import dev.tidemark.conformance.write.ModelTable.Statement;
import dev.tidemark.reader.Version;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitMessage;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

import static dev.tidemark.conformance.write.ModelTable.KEY;
import static dev.tidemark.conformance.write.WrittenTable.assertSameRows;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Paimon and Tidemark take turns at random on one table. After each step both read every kept snapshot and tag as a plain
 * model has it, Paimon finds rows by their key, and Paimon's streaming read of a complete changelog folds to the rows.
 */
final class TestTakingTurns
{
    private static final int STEPS = 10;

    @TempDir
    static Path directory;

    @TestFactory
    Stream<DynamicTest> testRandomTables()
    {
        return Seeds.forSeeds(5, (seed, random, log) -> new Game(seed, random, log).play());
    }

    private static final class Game
    {
        private final Random random;
        private final List<String> log;
        private final ModelTable model;
        private final PaimonTable paimon;
        private final WrittenTable tidemark;

        private final Map<Long, List<List<Object>>> snapshots = new HashMap<>();
        private final Map<String, List<List<Object>>> tags = new HashMap<>();
        // By partition and key, since the buckets of one snapshot are read in no particular order
        private final Map<List<Object>, List<Object>> folded = new HashMap<>();
        private long nextToFold = 1;
        private long lastRecorded;

        Game(int seed, Random random, List<String> log)
        {
            this.random = random;
            this.log = log;
            this.model = new ModelTable(random, Rule.values()[seed % Rule.values().length]);
            this.paimon = model.create(new PaimonWarehouse(directory), "t" + seed);
            this.tidemark = new WrittenTable(paimon, WriteOptions.DEFAULT.withBufferBytes(random.nextBoolean() ? 20_000 : 1 << 20));
            log.add(model + ", " + tidemark.options());
        }

        void play()
                throws Exception
        {
            boolean expired = false;
            for (int step = 0; step < STEPS; step++) {
                int draw = paimon.load().latestSnapshot().isEmpty() ? 11 : random.nextInt(14);
                expired |= draw == 3;
                step(draw, random.nextBoolean());
                check();
            }
            log.add("Tidemark compacts at the end");
            tidemark.compact();
            check();
            if (model.hasCompleteChangelog()) {
                int width = paimon.load().rowType().getFieldCount();
                List<List<Object>> padded = folded.values().stream().map(row -> Arrays.asList(Arrays.copyOf(row.toArray(), width))).toList();
                assertSameRows("The folded changelog", padded, model.rows());
            }
            assertSameRows("Paimon 1.0's read", OldPaimon.rows(paimon.location()), model.rows());
            if (!expired) {
                assertThat(tidemark.orphans()).isEmpty();
            }
        }

        private void step(int draw, boolean paimonsTurn)
        {
            String who = paimonsTurn ? "Paimon" : "Tidemark";
            switch (draw) {
                case 0 -> {
                    log.add(who + " compacts");
                    take(paimonsTurn, () -> paimon.compact(random.nextBoolean()), tidemark::compact);
                }
                case 1 -> {
                    log.add(who + " adds a column");
                    String name = "c" + log.size();
                    take(paimonsTurn, () -> paimon.alter(SchemaChange.addColumn(name, DataTypes.BIGINT())), () -> tidemark.addColumn(name));
                    model.addColumn();
                }
                case 2 -> {
                    log.add(who + " tags");
                    String name = "tag" + log.size();
                    take(paimonsTurn, () -> paimon.tag(name), () -> tidemark.tag(name));
                    tags.put(name, snapshots.get(paimon.latestSnapshotId()));
                }
                case 3 -> {
                    log.add(who + " expires");
                    ExpireConfig keepTwo = ExpireConfig.builder().snapshotRetainMin(2).snapshotRetainMax(2).snapshotTimeRetain(Duration.ZERO).build();
                    take(paimonsTurn, () -> paimon.load().newExpireSnapshots().config(keepTwo).expire(), tidemark::expire);
                    snapshots.keySet().retainAll(tidemark.table().snapshots().ids());
                }
                case 4, 5 -> {
                    Statement statement = model.applyStatement();
                    log.add("Tidemark deletes %s, replaces %s and inserts %s".formatted(brief(statement.deletes()), brief(statement.replacements()), brief(statement.inserts())));
                    tidemark.commit(tidemark.prepareStatement(statement.deletes(), statement.replacements(), statement.inserts()));
                }
                case 6, 7 -> {
                    // Prepared first and committed last, so it must win
                    List<Change> slow = model.drawChanges();
                    log.add("Tidemark prepares " + brief(slow));
                    List<CommitMessage> prepared = tidemark.prepare(slow);
                    write(paimonsTurn);
                    tidemark.commit(prepared);
                    model.apply(slow);
                }
                default -> write(paimonsTurn);
            }
        }

        private void write(boolean paimonsTurn)
        {
            List<Change> changes = model.drawChanges();
            // Paimon routes keys across partitions only inside Flink and Spark
            boolean byPaimon = paimonsTurn && !model.keysMove();
            log.add((byPaimon ? "Paimon" : "Tidemark") + " writes " + brief(changes));
            take(byPaimon, () -> paimon.commit(changes), () -> tidemark.commit(tidemark.prepare(changes)));
            model.apply(changes);
        }

        private void check()
                throws Exception
        {
            tidemark.assertRows(model.rows());
            if (paimon.latestSnapshotId() > lastRecorded) {
                lastRecorded = paimon.latestSnapshotId();
                snapshots.put(lastRecorded, model.rows());
            }
            TidemarkTable reader = new TidemarkTable(paimon);
            snapshots.forEach((id, rows) -> {
                assertSameRows("Paimon's read of snapshot " + id, paimon.rowsAt(id), rows);
                assertSameRows("Tidemark's read of snapshot " + id, reader.rows(new Version.AtSnapshot(id)), rows);
            });
            tags.forEach((tag, rows) -> {
                assertSameRows("Paimon's read of " + tag, paimon.rows("scan.tag-name=" + tag), rows);
                assertSameRows("Tidemark's read of " + tag, reader.rows(new Version.AtTag(tag)), rows);
            });
            lookUpKeys();
            if (model.hasCompleteChangelog()) {
                foldChangelog();
            }
        }

        private void lookUpKeys()
                throws IOException
        {
            FileStoreTable table = paimon.load();
            List<List<Object>> rows = new ArrayList<>(model.rows());
            Collections.shuffle(rows, random);
            for (List<Object> row : Iterables.limit(rows, 3)) {
                ReadBuilder lookup = table.newReadBuilder().withFilter(new PredicateBuilder(table.rowType()).equal(KEY, PaimonValues.toPaimon(table.rowType().getTypeAt(KEY), row.get(KEY))));
                List<List<Object>> found = new ArrayList<>();
                try (RecordReader<InternalRow> reader = lookup.newRead().executeFilter().createReader(lookup.newScan().plan())) {
                    reader.forEachRemaining(record -> found.add(PaimonValues.fromRow(table.rowType(), record)));
                }
                assertThat(found).as("Paimon's lookup").containsExactly(row);
            }
        }

        private void foldChangelog()
                throws IOException
        {
            FileStoreTable table = paimon.load();
            StreamTableScan scan = table.newReadBuilder().newStreamScan();
            scan.restore(nextToFold);
            while (nextToFold <= paimon.latestSnapshotId()) {
                for (Split split : scan.plan().splits()) {
                    try (RecordReader<InternalRow> reader = table.newRead().createReader(split)) {
                        reader.forEachRemaining(record -> {
                            List<Object> row = PaimonValues.fromRow(table.rowType(), record);
                            if (record.getRowKind().isAdd()) {
                                folded.put(row.subList(0, KEY + 1), row);
                            }
                            else {
                                folded.remove(row.subList(0, KEY + 1));
                            }
                        });
                    }
                }
                nextToFold = scan.checkpoint();
            }
        }

        private static void take(boolean paimonsTurn, Runnable byPaimon, Runnable byTidemark)
        {
            (paimonsTurn ? byPaimon : byTidemark).run();
        }

        private static String brief(List<?> items)
        {
            return items.size() > 4 ? items.size() + " records" : items.toString();
        }
    }
}
