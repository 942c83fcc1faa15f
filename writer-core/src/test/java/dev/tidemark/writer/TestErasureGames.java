package dev.tidemark.writer;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Rollback;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.ErasureScene.without;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Writes, compacts, alters, archives and expires a random table, erases some keys, and does both once more. No file may then hold a value of those keys,
 * and all else must read as before.
 */
@Tag("long")
final class TestErasureGames
{
    private static final List<String> ENGINES = List.of(
            "merge-engine=deduplicate",
            "deletion-vectors.enabled=true",
            "merge-engine=aggregation fields.amount.aggregate-function=sum changelog-producer=full-compaction",
            "sequence.field=seq changelog-producer=input changelog.time-retained=9d",
            "merge-engine=partial-update fields.seq.sequence-group=note,amount",
            "merge-engine=first-row changelog-producer=lookup",
            "changelog-producer=lookup changelog.time-retained=9d",
            "write-only=true sequence.snapshot-ordering=true changelog.time-retained=9d",
            "merge-engine=aggregation fields.amount.aggregate-function=sum deletion-vectors.enabled=true");
    private static final List<String> LAYOUTS = List.of(
            "primary-key=id bucket=2",
            "primary-key=id,site partition=site bucket=1",
            "primary-key=id bucket=-1 dynamic-bucket.target-row-num=5",
            "primary-key=site,id bucket=2",
            "primary-key=id,site partition=site bucket=-1 dynamic-bucket.target-row-num=5",
            "primary-key=id partition=site bucket=-1",
            "primary-key=id bucket=1 data-file.path-directory=rows");
    private static final List<String> FORMATS = List.of("file.format=parquet", "file.format=orc", "file.format=avro", "metadata.stats-mode=full");

    @TestFactory
    Stream<DynamicTest> testGames()
    {
        return Seeds.forSeeds(9, TestErasureGames::play);
    }

    private static void play(int seed, Random random, List<String> log)
    {
        String layout = LAYOUTS.get(seed % LAYOUTS.size());
        // Where keys move between partitions, no column may decide which record wins
        boolean moves = layout.equals("primary-key=id partition=site bucket=-1");
        String engine = ENGINES.get(seed % (moves ? 2 : ENGINES.size()));
        log.add(String.join(" ", layout, engine, FORMATS.get(random.nextInt(FORMATS.size())), ErasureScene.HISTORY));
        ErasureScene scene = ErasureScene.of(log.getFirst());
        boolean deletes = !engine.contains("merge-engine") || engine.contains("deduplicate");

        for (int round = 0; round < 2; round++) {
            scene.write(IntStream.range(0, ErasedPeople.PEOPLE * ErasedPeople.SITES)
                    .mapToObj(row -> scene.record(RowKind.INSERT, row / ErasedPeople.SITES, row % ErasedPeople.SITES, random.nextInt(100)))
                    .toList());
            for (int move = 0; move < 7; move++) {
                log.add(move(scene, random, deletes));
            }
            ErasedPeople keys = ErasedPeople.random(random, scene.store().schema());
            log.add(keys.toString());
            assertThat(scene.filesHolding(keys)).isNotEmpty();
            List<List<Object>> rows = scene.written().rows();
            List<List<Object>> history = scene.historyTables();
            boolean siteIsKey = scene.store().schema().primaryKeys().size() > 1;
            long everSeen = scene.seen().values().stream().flatMap(List::stream).filter(keys::include)
                    .map(row -> row.subList(0, siteIsKey ? 2 : 1)).distinct().count();

            assertThat(scene.erase(keys).keyCount()).isEqualTo(everSeen);
            scene.checkErased(keys);
            assertSameRows("the table", scene.written().rows(), without(keys, rows));
            assertSameRows("the history tables", scene.historyTables(), without(keys, history));
            // Whatever the copies of files lack or rank wrongly shows once they are merged
            if (!engine.contains("sequence.field")) {
                scene.act(scene.store()::compact);
                assertSameRows("the compacted table", scene.written().rows(), without(keys, rows));
            }
        }
        scene.write(scene.randomRecords(random, deletes));
        scene.expire();
        scene.elsewhere().checkHistory(_ -> true);
        List<List<Object>> rows = scene.written().rows();
        assertThat(rows.stream().map(row -> row.subList(0, scene.store().schema().primaryKeys().size()))).doesNotHaveDuplicates();
    }

    private static String move(ErasureScene scene, Random random, boolean deletes)
    {
        NumberTable store = scene.store();
        int choice = random.nextInt(16);
        switch (choice) {
            case 0 -> scene.act(store::compact);
            case 1 -> scene.archive();
            case 2 -> scene.expire();
            case 3 -> scene.analyze();
            case 4 -> scene.act(() -> scene.written().addColumn("extra" + store.schema().id()));
            case 5 -> scene.act(() -> store.alter(new SchemaChange.SetType(List.of("amount"), DataType.of(TypeKind.BIGINT))));
            // A write that never commits
            case 6 -> scene.written().prepare(scene.randomRecords(random, deletes));
            case 7 -> {
                List<List<Object>> rows = scene.written().rows();
                scene.act(() -> scene.written().commit(scene.written().prepareStatement(rows.subList(0, rows.size() / 3), List.of(), List.of())));
            }
            case 8 -> {
                long target = store.latestId();
                scene.write(scene.randomRecords(random, deletes));
                scene.act(() -> new Rollback(scene.table(), scene.clock()).toSnapshot(target, false));
                // Their ids will be given out again
                scene.seen().keySet().removeIf(version -> version instanceof Version.AtSnapshot(long id) && id > target);
                scene.write(scene.randomRecords(random, deletes));
                scene.act(() -> new MetadataCommits(scene.table(), scene.clock()).commitNothing());
                scene.seen().keySet().removeIf(version -> version instanceof Version.AtSnapshot(long id) && id > target);
            }
            default -> scene.write(scene.randomRecords(random, deletes));
        }
        return "move " + choice;
    }
}
