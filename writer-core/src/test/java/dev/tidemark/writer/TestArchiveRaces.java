package dev.tidemark.writer;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Rollback;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Lets another process write, archive and expire just before one file operation of a query or of an archiver, and then before another.
 * {@code -Dtidemark.seeds=10000} tries every operation.
 */
@Tag("long")
final class TestArchiveRaces
{
    private static final int OPERATIONS = 20;

    @ParameterizedTest
    @MethodSource("scenes")
    void testTwoArchivers(String kind, int archivedWrites)
    {
        raceEach(ArchiveScene.of(kind, archivedWrites, 3), TestArchiveRaces::moveOn, scene -> {
            scene.archive();
            scene.files().before(-1, () -> {});
            scene.checkHeld();
        }, scene -> {
            scene.checkCleanable();
            scene.history().checkAll();
        });
    }

    @ParameterizedTest
    @MethodSource("scenes")
    void testHistoryTables(String kind, int archivedWrites)
    {
        raceEach(ArchiveScene.of(kind, archivedWrites, 3), TestArchiveRaces::moveOn, scene -> scene.history().checkHistoryTables(), _ -> {});
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void testArchivedInstants(String kind)
    {
        ArchiveScene start = ArchiveScene.of(kind, 2, 3);
        start.archive();
        raceEach(start, TestArchiveRaces::moveOn, scene -> scene.history().instants().forEach(scene.history()::check), _ -> {});
    }

    /**
     * The state is found and planned whenever its snapshot is archived and expires. Splits that were planned before that name the snapshot's own
     * files, so those must outlast the query; {@link TestArchive} tests that they are archived well before they expire.
     */
    @ParameterizedTest
    @MethodSource("scenes")
    void testInstantsThatAreNotArchivedYet(String kind, int archivedWrites)
    {
        ArchiveScene start = ArchiveScene.of(kind, archivedWrites, 3);
        Instant instant = start.history().instants().get(archivedWrites + 1);
        raceEach(start, TestArchiveRaces::moveOn, scene -> {
            TableState state = TableState.resolve(scene.table().table(), new Version.AtInstant(instant));
            Planner.plan(state, TupleDomain.all(), PlanOptions.DEFAULT);
            scene.files().before(-1, () -> {});
            assertThat(NumberTable.rows(state, TupleDomain.all())).isEqualTo(start.table().rows(new Version.AtInstant(instant)));
        }, _ -> {});
    }

    /**
     * The history then starts later, and what is left of it is right.
     */
    @ParameterizedTest
    @MethodSource("kinds")
    void testHistoryTablesWithoutAnArchive(String kind)
    {
        ArchiveScene start = ArchiveScene.of(kind, 0, 4);
        start.table().alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), Optional.empty()));
        start.upkeep().drop();
        start.history().forgetBefore(start.history().instants().getLast());
        raceEach(start, ArchiveScene::expire, scene -> scene.history().checkHistoryTables(), _ -> {});
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void testArchiverDuringARollback(String kind)
    {
        ArchiveScene start = ArchiveScene.of(kind, 2, 3);
        Consumer<ArchiveScene> rival = scene -> {
            scene.archive();
            scene.history().instants().forEach(scene.history()::check);
        };
        raceEach(start, rival, TestArchiveRaces::rollBack, TestArchiveRaces::checkAfterRollback);
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void testRollbackDuringArchiving(String kind)
    {
        raceEach(ArchiveScene.of(kind, 2, 3), TestArchiveRaces::rollBack, ArchiveScene::archive, TestArchiveRaces::checkAfterRollback);
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void testRollbackDuringAQuery(String kind)
    {
        ArchiveScene start = ArchiveScene.of(kind, 2, 3);
        raceEach(start, TestArchiveRaces::rollBack, scene -> scene.history().checkHistoryTables(), _ -> {});
        raceEach(start, TestArchiveRaces::rollBack, scene -> scene.history().instants().forEach(scene.history()::check), _ -> {});
    }

    private static void rollBack(ArchiveScene scene)
    {
        new Rollback(scene.table().table(), scene.clock()).toSnapshot(scene.table().table().snapshots().earliest().orElseThrow().id(), false);
    }

    private static void checkAfterRollback(ArchiveScene scene)
    {
        scene.history().record();
        scene.clock().advance(ArchiveScene.STEP);
        scene.checkHeld();
        moveOn(scene);
        scene.history().checkAll();
    }

    private static List<String> kinds()
    {
        return ArchiveScene.KINDS;
    }

    private static Stream<Arguments> scenes()
    {
        return Stream.of(0, 3).flatMap(archivedWrites -> kinds().stream().map(kind -> Arguments.of(kind, archivedWrites)));
    }

    private static void moveOn(ArchiveScene scene)
    {
        scene.write();
        scene.table().compact();
        scene.clock().advance(ArchiveScene.STEP);
        scene.expire();
    }

    private static void raceEach(ArchiveScene start, Consumer<ArchiveScene> rival, Consumer<ArchiveScene> work, Consumer<ArchiveScene> check)
    {
        ArchiveScene trial = start.copy();
        ArchiveScene.LIMITS.apply(() -> work.accept(trial));
        for (int operation : ArchiveScene.some(trial.files().heal().size(), OPERATIONS)) {
            ArchiveScene scene = start.copy();
            scene.files().before(operation, () -> rival.accept(scene.elsewhere()));
            try {
                ArchiveScene.LIMITS.apply(() -> work.accept(scene));
                scene.files().before(-1, () -> {});
                check.accept(scene.elsewhere());
            }
            catch (RuntimeException | AssertionError e) {
                throw new AssertionError("With a rival before operation %s: %s".formatted(operation, e), e);
            }
        }
    }
}
