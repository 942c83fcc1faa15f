package dev.tidemark.writer;

import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Stops an erasure at its file operations, or lets another process act just before them. Each run takes one kind of table, and crashes at every
 * operation that changes a file. The other tests try a sample of the operations, and all of them with {@code -Dtidemark.seeds=10000}.
 */
@Tag("long")
final class TestErasureFaults
{
    private static final List<String> KINDS = List.of(
            "primary-key=id bucket=-1 deletion-vectors.enabled=true changelog-producer=lookup changelog.time-retained=9d",
            "primary-key=id,site partition=site bucket=1 merge-engine=aggregation fields.amount.aggregate-function=sum",
            "primary-key=id bucket=1 changelog.time-retained=9d");
    // Each file that a crash leaves behind would be reported
    private static final Logger WARNINGS = Logger.getLogger("dev.tidemark");

    @BeforeAll
    static void silence()
    {
        WARNINGS.setLevel(Level.SEVERE);
    }

    @AfterAll
    static void restore()
    {
        WARNINGS.setLevel(null);
    }

    @Test
    void testSecondRunFinishes()
    {
        ErasureScene start = scene(0);
        ErasedPeople keys = keys(start);
        List<Boolean> operations = operations(start, keys);
        int[] changes = IntStream.range(0, operations.size()).filter(operations::get).toArray();
        for (int change : changes) {
            ErasureScene scene = start.copy();
            // A crash just after one change is also one just before the next
            scene.files().fail(change, Integer.MAX_VALUE, true);
            checkAfter("a crash after operation " + change, scene, keys);
        }
    }

    @Test
    void testSingleFailures()
    {
        ErasureScene start = scene(1);
        ErasedPeople keys = keys(start);
        Random random = Seeds.random();
        for (int operation : ArchiveScene.some(operations(start, keys).size(), 10)) {
            ErasureScene scene = start.copy();
            scene.files().fail(operation, 1, random.nextBoolean());
            checkAfter("a failure of operation " + operation, scene, keys);
        }
    }

    @Test
    void testBesideWriterAndArchiver()
    {
        race(2, (other, _) -> {
            other.write(50, 3, 7);
            other.act(other.store()::compact);
            other.expire();
        });
    }

    @Test
    void testBesideAnotherErasure()
    {
        race(3, (other, erased) -> {
            erased.add(ErasedPeople.of(6));
            other.erase(erased.getLast());
        });
    }

    @Test
    void testWriterAndArchiverSurviveAnErasure()
    {
        ErasureScene start = scene(5);
        ErasedPeople keys = keys(start);
        // Each write compacts the files that hold the keys
        if (!start.store().schema().hidesLevelZero()) {
            start.act(() -> start.store().alter(new SchemaChange.SetOption("full-compaction.delta-commits", Optional.of("1"))));
        }
        Consumer<ErasureScene> work = scene -> {
            scene.store().committer().commit(CommitRequest.of(scene.written().prepare(scene.rowsOf(60, 3, 4))));
            scene.archive();
        };
        ErasureScene trial = start.copy();
        work.accept(trial);
        int count = trial.files().heal().size();
        List<List<Object>> expected = ErasureScene.without(keys, trial.written().rows());
        for (int operation : ArchiveScene.some(count, 12)) {
            ErasureScene scene = start.copy();
            scene.files().before(operation, () -> scene.elsewhere().erase(keys));
            try {
                work.accept(scene);
                scene.elsewhere().written().assertRows(expected);
                scene.checkErased(keys);
            }
            catch (RuntimeException | AssertionError e) {
                throw new AssertionError("After an erasure came before operation %s: %s".formatted(operation, e), e);
            }
        }
    }

    @Test
    void testKeyThatIsWrittenAgain()
    {
        ErasureScene scene = scene(4);
        ErasedPeople keys = keys(scene);
        List<Change> again = scene.rowsOf(77, 5);
        scene.files().before("write", "erase/committed", () -> {
            scene.elsewhere().write(again);
            scene.elsewhere().expire();
        });
        scene.eraser().erase(keys.filter(scene.store().schema()));
        scene.write(78, 3);
        scene.expire();

        assertThat(scene.written().rows().stream().filter(keys::include)).containsExactly(again.getFirst().values());
        assertThat(scene.historyTables().stream().filter(keys::include)).hasSize(2).allMatch(row -> row.containsAll(again.getFirst().values()));
        assertThat(FileContents.holding(scene.table(), List.of(ErasedPeople.note(5, 2, 1), ErasedPeople.note(5, 2, 2), ErasedPeople.note(5, 2, 3)))).isEmpty();
    }

    private static void race(int kind, BiConsumer<ErasureScene, List<ErasedPeople>> interference)
    {
        ErasureScene start = scene(kind);
        ErasedPeople keys = keys(start);
        for (int operation : ArchiveScene.some(operations(start, keys).size(), 10)) {
            ErasureScene scene = start.copy();
            List<ErasedPeople> erased = new ArrayList<>(List.of(keys));
            scene.files().before(operation, () -> interference.accept(scene.elsewhere(), erased));
            try {
                scene.erase(keys);
                assertThat(scene.files().heal()).hasSizeGreaterThan(operation);
                erased.forEach(scene::checkErased);
            }
            catch (RuntimeException | AssertionError e) {
                throw new AssertionError("After another process came before operation %s: %s".formatted(operation, e), e);
            }
        }
    }

    private static void checkAfter(String fault, ErasureScene scene, ErasedPeople keys)
    {
        Throwable failure = catchThrowable(() -> scene.erase(keys));
        scene.files().heal();
        try {
            ErasureScene later = scene.elsewhere();
            if (failure == null) {
                later.checkErased(keys);
                return;
            }
            assertThat(failure).isInstanceOf(TrinoException.class).hasMessageContaining("injected failure");
            later.checkHistory(row -> !keys.include(row));
            assertThat(later.erase(keys).unreadFiles()).isZero();
            later.checkErased(keys);
            assertThat(later.historyTables()).noneMatch(keys::include);
            assertThat(KeyErasure.all(later.table())).anyMatch(run -> run.keyCount() > 0).anyMatch(run -> run.finished().isPresent());
        }
        catch (RuntimeException | AssertionError e) {
            throw new AssertionError("After %s, which gave %s: %s".formatted(fault, failure, e), e);
        }
    }

    private static List<Boolean> operations(ErasureScene start, ErasedPeople keys)
    {
        ErasureScene trial = start.copy();
        assertThat(trial.filesHolding(keys)).isNotEmpty();
        trial.files().heal();
        trial.erase(keys);
        return trial.files().heal();
    }

    private static ErasedPeople keys(ErasureScene scene)
    {
        return scene.store().schema().partitionKeys().isEmpty() ? ErasedPeople.of(5) : new ErasedPeople(List.of(), false, OptionalInt.of(2));
    }

    private static ErasureScene scene(int offset)
    {
        ErasureScene scene = ErasureScene.of(KINDS.get((Seeds.random().nextInt(KINDS.size()) + offset) % KINDS.size()) + " " + ErasureScene.HISTORY);
        scene.write(1, 4, 5, 6);
        scene.write(2, 5, 7);
        scene.expire();
        scene.write(3, 4, 5);
        scene.written().prepare(scene.rowsOf(4, 5, 6));
        return scene;
    }
}
