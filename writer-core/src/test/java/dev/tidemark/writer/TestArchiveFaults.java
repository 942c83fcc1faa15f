package dev.tidemark.writer;

import com.google.common.primitives.Ints;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Rollback;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Fails the file operations of archiving one by one: alone, with a lost reply, and with all that follow, as in a crash. Each run tries every operation
 * that changes a file in one of these ways, and some of the reads; {@code -Dtidemark.seeds=10000} tries them all in every way.
 */
@Tag("long")
final class TestArchiveFaults
{
    private static final int READS = 25;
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
    void testFirstArchiving()
    {
        failEach(ArchiveScene.of(anyKind(0), 0, 4), ArchiveScene::archive, scene -> {
            scene.checkHeld();
            finish(scene);
        });
    }

    @Test
    void testArchivingBeforeExpiry()
    {
        failEach(ArchiveScene.of(anyKind(1), 3, 3), ArchiveScene::expire, scene -> {
            scene.checkHeld();
            finish(scene);
        });
    }

    @Test
    void testTrimming()
    {
        ArchiveScene start = ArchiveScene.of(anyKind(2), 3, 0);
        start.clock().advance(Duration.ofHours(3));
        start.write();
        start.write();
        start.write();
        start.archive();
        start.expire();
        start.history().forgetBefore(start.history().instants().get(3));
        start.clock().advance(Duration.ofDays(1).minus(ArchiveScene.STEP.multipliedBy(5).dividedBy(2)));
        failEach(start, ArchiveScene::archive, scene -> {
            scene.history().checkAll();
            scene.archive();
            assertThat(Archive.open(scene.table().table()).orElseThrow().state().first()).isGreaterThan(3);
            scene.checkCleanable();
            scene.elsewhere().history().checkAll();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void testRollback(boolean runAgain)
    {
        ArchiveScene start = ArchiveScene.of(anyKind(3), 2, 0);
        long target = start.table().latestId();
        start.write();
        start.write();
        Consumer<ArchiveScene> rollback = scene -> new Rollback(scene.table().table(), scene.clock()).toSnapshot(target, false);
        failEach(start, rollback, scene -> {
            scene.history().record();
            scene.clock().advance(ArchiveScene.STEP);
            scene.history().checkAll();
            if (runAgain) {
                rollback.accept(scene);
                scene.history().record();
                scene.clock().advance(ArchiveScene.STEP);
            }
            finish(scene);
        });
    }

    @Test
    void testDroppingTheHistory()
    {
        ArchiveScene start = ArchiveScene.of(anyKind(4), 3, 1);
        retain(start, Optional.empty());
        failEach(start, scene -> scene.upkeep().drop(), scene -> {
            // The archive is whole or absent
            if (Archive.open(scene.table().table()).isEmpty()) {
                scene.history().forgetBefore(scene.history().instants().get(2));
            }
            scene.history().checkAll();
            ArchiveScene again = scene.copy();
            again.upkeep().drop();
            assertThat(again.archiveFiles()).isEmpty();
            retain(scene, Optional.of("1 d"));
            finish(scene);
        });
    }

    private static void finish(ArchiveScene scene)
    {
        scene.write();
        scene.expire();
        scene.archive();
        scene.checkHeld();
        scene.checkCleanable();
        scene.elsewhere().history().checkAll();
    }

    private static void failEach(ArchiveScene start, Consumer<ArchiveScene> work, Consumer<ArchiveScene> check)
    {
        ArchiveScene trial = start.copy();
        work.accept(trial);
        List<Boolean> changes = trial.files().heal();
        Set<Integer> reads = Set.copyOf(Ints.asList(ArchiveScene.some(changes.size(), READS)));
        Random random = Seeds.random();
        for (int operation = 0; operation < changes.size(); operation++) {
            // A read has no effect whose reply could be lost, and a crash at it is one at the next change
            List<Fault> faults = !changes.get(operation)
                    ? reads.contains(operation) ? List.of(Fault.ONCE) : List.of()
                    : reads.size() == changes.size() ? List.of(Fault.values()) : List.of(Fault.values()[random.nextInt(Fault.values().length)]);
            for (Fault fault : faults) {
                ArchiveScene scene = start.copy();
                scene.files().fail(operation, fault == Fault.CRASH ? Integer.MAX_VALUE : 1, fault == Fault.LOST_REPLY);
                Throwable failure = catchThrowable(() -> work.accept(scene));
                scene.files().heal();
                try {
                    if (failure != null) {
                        assertThat(failure).isInstanceOf(TrinoException.class).hasStackTraceContaining("injected failure");
                    }
                    check.accept(scene.elsewhere());
                }
                catch (RuntimeException | AssertionError e) {
                    throw new AssertionError("After %s at operation %s of %s, which gave %s: %s".formatted(fault, operation, changes.size(), failure, e), e);
                }
            }
        }
    }

    private enum Fault
    {
        ONCE,
        LOST_REPLY,
        CRASH,
    }

    private static void retain(ArchiveScene scene, Optional<String> retention)
    {
        scene.table().alter(new SchemaChange.SetOption(OptionKeys.HISTORY_RETENTION.key(), retention));
    }

    private static String anyKind(int offset)
    {
        return ArchiveScene.KINDS.get((Seeds.random().nextInt(ArchiveScene.KINDS.size()) + offset) % ArchiveScene.KINDS.size());
    }
}
