package dev.tidemark.writer;

import com.google.common.reflect.Reflection;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.backup.Backup;
import dev.tidemark.writer.backup.Run;
import dev.tidemark.writer.backup.TableCheck;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import io.trino.filesystem.FileEntry;
import io.trino.filesystem.TrinoFileSystem;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.BackupScene.REFUSED;
import static dev.tidemark.writer.BackupScene.answer;
import static dev.tidemark.writer.BackupScene.faults;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * A backup meets a failure or another process at one of its file operations. All are tried with {@code -Dtidemark.seeds=10000}.
 */
@Tag("long")
final class TestBackupFaults
{
    private static final int TRIES = 25;

    enum Change
    {
        FIRST_BACKUP, MORE_COMMITS, ALL_EXPIRED, ALL_EXPIRED_UNRECORDED, LONG_CHANGELOG, ROLLBACK, ROLLBACK_TO_EXPIRED_TAG, NEW_ARCHIVE, NEW_BRANCH
    }

    @ParameterizedTest
    @EnumSource
    void testCrashAtEachChange(Change change)
    {
        BackupScene original = prepare(change);
        BackupScene counted = original.duplicate();
        counted.backUp();
        List<Boolean> operations = counted.targetFiles().heal();
        counted.checkSame();
        int[] changes = IntStream.range(0, operations.size()).filter(operations::get).toArray();
        Truth truth = new Truth(original);
        for (int index : ArchiveScene.some(changes.length, TRIES)) {
            BackupScene scene = original.duplicate();
            scene.targetFiles().fail(changes[index], Integer.MAX_VALUE, index % 2 == 0);
            assertThatThrownBy(scene::backUp).hasMessageContaining("injected failure");
            scene.targetFiles().heal();

            if (scene.copy().table().schemas().ids().contains(0L)) {
                truth.check(scene.copy());
                // The source may be lost just now
                truth.check(scene.restore());
            }
            scene.backUp();
            scene.checkSame();
        }
    }

    @Test
    void testFailingSource()
    {
        BackupScene original = prepare(Change.LONG_CHANGELOG);
        Truth truth = new Truth(original);
        for (int operation : ArchiveScene.some(sourceOperations(original), 4 * TRIES)) {
            BackupScene scene = original.duplicate();
            scene.source().files().fail(operation, 1, false);
            Throwable failure = catchThrowable(scene::backUp);
            scene.source().files().heal();
            if (failure == null) {
                scene.checkSame();
            }
            else {
                assertThat(failure).hasMessageContaining("injected failure");
                truth.check(scene.copy());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FIRST_BACKUP", "ALL_EXPIRED_UNRECORDED", "LONG_CHANGELOG"})
    void testWritesAndExpiryBeforeEachRead(Change change)
    {
        BackupScene original = prepare(change);
        for (int operation : ArchiveScene.some(sourceOperations(original), TRIES)) {
            BackupScene scene = original.duplicate();
            List<Instant> before = scene.source().history().instants();
            scene.source().files().before(operation, () -> {
                scene.write(4);
                scene.table().table().tags().names().forEach(new Tagging(scene.table().table(), scene.source().clock())::delete);
                scene.source().archive();
                scene.source().expire();
            });
            long copied = scene.backUp().latest().orElseThrow().id();
            scene.source().files().before("none", "", () -> {});

            assertThat(copied).isGreaterThanOrEqualTo(original.table().latestId());
            assertThat(faults(scene.copy())).isEmpty();
            for (Instant instant : before) {
                String ofSource = answer(scene.table().table(), new Version.AtInstant(instant));
                if (!ofSource.equals(REFUSED)) {
                    assertThat(answer(scene.copy().table(), new Version.AtInstant(instant))).as("%s, operation %s", instant, operation).isEqualTo(ofSource);
                }
            }
            scene.backUp();
            scene.checkSame();
        }
    }

    @Test
    void testRollbackBeforeEachRead()
    {
        BackupScene original = prepare(Change.MORE_COMMITS);
        for (int operation : ArchiveScene.some(sourceOperations(original), TRIES)) {
            BackupScene scene = original.duplicate();
            scene.source().files().before(operation, () -> rollBackAndWrite(scene, 2, 3));
            scene.backUp();
            scene.source().files().before("none", "", () -> {});

            assertThat(faults(scene.copy())).isEmpty();
            assertThat(scene.copy().rows()).isIn(original.table().rows(), scene.table().rows());
            original.source().history().instants().forEach(scene.source().history().of(scene.copy())::check);
            scene.backUp();
            scene.checkSame();
        }
    }

    @Test
    void testSecondBackupAtOnce()
    {
        BackupScene original = prepare(Change.ALL_EXPIRED);
        BackupScene counted = original.duplicate();
        counted.backUp();
        List<Boolean> operations = counted.targetFiles().heal();
        // A change that was allowed just before the takeover is covered by the successor's wait, which these runs do not have
        int[] reads = IntStream.range(0, operations.size()).filter(operation -> !operations.get(operation)).toArray();
        for (int index : ArchiveScene.some(reads.length, 2 * TRIES)) {
            BackupScene scene = original.duplicate();
            scene.targetFiles().before(reads[index], () -> {
                scene.write(2);
                scene.source().expire();
                scene.backUp();
            });
            Throwable failure = catchThrowable(scene::backUp);
            scene.targetFiles().before("none", "", () -> {});
            if (failure != null) {
                assertThat(failure).hasMessageContaining("Another backup has taken over");
            }
            assertThat(faults(scene.copy())).isEmpty();
            assertThat(scene.answers(scene.copy())).isEqualTo(scene.answers(scene.table()));
        }
    }

    @Test
    void testSourceThatCannotBeHeld()
    {
        BackupScene scene = BackupScene.plain(2);
        FaultyFileSystem files = scene.source().files();
        AtomicInteger replacements = new AtomicInteger(Integer.MAX_VALUE);
        files.beforeEach("read", "/bucket-0/", () -> {
            if (replacements.getAndDecrement() > 0) {
                scene.table().overwrite("1," + scene.table().latestId());
                scene.source().clock().advance(ArchiveScene.STEP);
                scene.source().expire();
            }
        });
        TrinoFileSystem readOnly = Reflection.newProxy(TrinoFileSystem.class, (_, method, arguments) -> {
            if (method.getName().matches("newOutputFile|delete.*")) {
                throw new IllegalStateException("Read-only file system");
            }
            return method.invoke(files, arguments);
        });
        Runnable backUp = () -> BackupScene.backUp(Warehouse.inMemory(readOnly).catalog(), scene.copy().catalog(), scene.source().clock());
        assertThatThrownBy(backUp::run).hasMessageContainingAll("expire faster than they can be copied", "Read-only file system");

        replacements.set(5);
        backUp.run();
        scene.checkSame();
    }

    @Test
    void testStopReleasesTheHold()
    {
        BackupScene scene = BackupScene.plain(2);
        scene.backUp();
        List<String> rows = scene.copy().rows();
        scene.write(1);
        AtomicBoolean held = new AtomicBoolean();
        scene.source().files().beforeEach("read", "/bucket-0/", () -> {
            scene.table().overwrite("1," + scene.table().latestId());
            scene.source().clock().advance(ArchiveScene.STEP);
            scene.source().expire();
            held.set(!scene.table().table().consumers().all().isEmpty());
        });
        Run run = new Run(scene.source().clock(), Duration.ZERO, held::get);
        Backup backup = new Backup(scene.table().catalog(), scene.copy().catalog(), run, new BackupScene.Outcomes());
        assertThatThrownBy(() -> backup.schema("plant")).hasMessageContaining("Stopped");
        assertThat(scene.table().table().consumers().all()).isEmpty();
        assertThat(scene.copy().rows()).isEqualTo(rows);
    }

    // Paimon deletes a snapshot's files first, and may take a while to get to the snapshot
    @Test
    void testSlowExpiryOfPaimon()
    {
        BackupScene scene = BackupScene.plain(1, "write-only=true", "snapshot.num-retained.max=1");
        NumberTable table = scene.table();
        List<FileEntry> old = table.storage().listFiles(table.table().location() + "/bucket-0");
        table.overwrite("1,1");
        old.forEach(file -> table.storage().delete(file.location().toString()));
        assertThat(faults(table)).hasSameSizeAs(old).isNotEmpty();

        Run run = new Run(table.clock(), Duration.ofSeconds(1), () -> false);
        CompletableFuture<TableCheck.Result> check = CompletableFuture.supplyAsync(() -> TableCheck.check(table.table(), run), Thread::startVirtualThread);
        CompletableFuture.delayedExecutor(2_500, MILLISECONDS).execute(() -> table.table().snapshots().delete(1));
        assertThat(new Backup(table.catalog(), scene.copy().catalog(), run, new BackupScene.Outcomes()).table(NumberTable.NAME)).isTrue();
        assertThat(check.join().faults()).isEmpty();
        assertThat(faults(scene.copy())).isEmpty();
        assertThat(scene.answers(scene.copy())).isEqualTo(scene.answers(table));
    }

    @Test
    void testManyFiles(@TempDir Path folder)
    {
        int files = 20_000;
        NumberTable table = new NumberTable(Warehouse.inMemory().withCache(new MetadataCache(64 << 20)), Clock.systemUTC())
                .create("p,v", "partition=p", "write-only=true");
        for (int commit = 0; commit < 20; commit++) {
            table.write(IntStream.range(0, files / 20).mapToObj(partition -> partition + ",1").toArray(String[]::new));
        }
        NumberTable copy = new NumberTable(Warehouse.inFolder(folder), table.clock());
        assertThat(BackupScene.backUp(table.catalog(), copy.catalog(), table.clock()).sentFiles()).isGreaterThan(files);
        assertThat(TableCheck.check(copy.table(), BackupScene.run(table.clock()))).matches(result -> result.faults().isEmpty() && result.files() > files);

        List<CommitMessage> replacement = table.prepare(table.table(), table.schema(), WriteOptions.DEFAULT.overwriting(), "0,2");
        table.committer().commit(CommitRequest.of(replacement).overwriting(_ -> true));
        new Expiry(table.table(), table.clock()).expireOlderThan(Duration.ZERO);
        assertThat(BackupScene.backUp(table.catalog(), copy.catalog(), table.clock()).deletedFiles()).isGreaterThan(files);
        assertThat(copy.rows()).containsExactly("0,2");
        assertThat(Warehouse.folder(copy.table()).resolve("p=1")).doesNotExist();
    }

    private static int sourceOperations(BackupScene original)
    {
        BackupScene counted = original.duplicate();
        counted.backUp();
        return counted.source().files().heal().size();
    }

    // A source that has changed since its last backup
    private static BackupScene prepare(Change change)
    {
        BackupScene scene = switch (change) {
            case ALL_EXPIRED_UNRECORDED, ROLLBACK_TO_EXPIRED_TAG, NEW_BRANCH -> BackupScene.plain(3, "changelog-producer=input");
            case LONG_CHANGELOG -> BackupScene.plain(3, "changelog.time-retained=400d");
            default -> BackupScene.recorded(ArchiveScene.KINDS.get(change.ordinal() % ArchiveScene.KINDS.size()), 2, 3);
        };
        Table table = scene.table().table();
        Clock clock = scene.source().clock();
        new Tagging(table, clock).create("early", table.snapshots().earliest().map(Snapshot::id), Optional.empty());
        switch (change) {
            case ROLLBACK_TO_EXPIRED_TAG -> scene.source().expire();
            case NEW_BRANCH -> scene.table().writeTo(new Branching(table, clock).create("trial", Optional.empty()), "9,9");
            default -> {}
        }
        if (change != Change.FIRST_BACKUP) {
            scene.backUp();
        }
        switch (change) {
            case FIRST_BACKUP, MORE_COMMITS -> {
                scene.table().alter(new SchemaChange.SetComment(Optional.of("changed")));
                scene.write(2);
            }
            case ALL_EXPIRED, ALL_EXPIRED_UNRECORDED, LONG_CHANGELOG -> {
                scene.write(4);
                scene.source().archive();
                scene.source().expire();
                scene.write(2);
            }
            case ROLLBACK, ROLLBACK_TO_EXPIRED_TAG -> rollBackAndWrite(scene, 2, 1);
            case NEW_ARCHIVE -> {
                scene.table().alter(new SchemaChange.SetOption("tidemark.history.retention", Optional.empty()));
                scene.source().upkeep().drop();
                scene.table().alter(new SchemaChange.SetOption("tidemark.history.retention", Optional.of("2d")));
                scene.write(1);
                scene.source().archive();
            }
            case NEW_BRANCH -> {
                new Branching(table, clock).drop("trial");
                scene.write(1);
                new Branching(table, clock).create("trial", Optional.empty());
            }
        }
        return scene;
    }

    private static void rollBackAndWrite(BackupScene scene, int undone, int writes)
    {
        new Rollback(scene.table().table(), scene.source().clock()).toSnapshot(scene.table().latestId() - undone, true);
        scene.source().clock().advance(ArchiveScene.STEP);
        scene.table().write("50,50");
        scene.source().clock().advance(ArchiveScene.STEP);
        scene.write(writes - 1);
    }

    /**
     * What a copy may answer while it is between two backups.
     */
    private record Truth(BackupScene before)
    {
        void check(NumberTable copy)
        {
            assertThat(faults(copy)).isEmpty();
            Snapshot latest = copy.table().snapshots().latest().orElseThrow();
            List<NumberTable> holders = Stream.of(before.table(), before.copy())
                    .filter(table -> table.table().snapshots().find(latest.id()).equals(Optional.of(latest)))
                    .toList();
            assertThat(holders).isNotEmpty();
            assertThat(copy.rows()).isEqualTo(holders.getFirst().rows(new Version.AtSnapshot(latest.id())));

            for (Instant instant : before.source().history().instants()) {
                if (instant.isBefore(latest.time()) && !answer(copy.table(), new Version.AtInstant(instant)).equals(REFUSED)) {
                    before.source().history().of(copy).check(instant);
                }
            }
            copy.table().tags().names().forEach(tag -> assertThat(copy.rows(new Version.AtTag(tag))).isNotEmpty());
        }
    }
}
