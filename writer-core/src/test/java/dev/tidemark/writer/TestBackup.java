package dev.tidemark.writer;

import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.View;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.backup.Backup;
import dev.tidemark.writer.upkeep.BackupHolds;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Rollback;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Test;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

import static dev.tidemark.writer.BackupScene.faults;
import static dev.tidemark.writer.BackupScene.files;
import static dev.tidemark.writer.BackupScene.path;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestBackup
{
    @Test
    void testCopyAnswersAsItsSource()
    {
        BackupScene scene = BackupScene.recorded(ArchiveScene.KINDS.get(1), 3, 1);
        new Tagging(scene.table().table(), scene.source().clock()).create("archived", Optional.of(2L), Optional.empty());
        scene.table().writeTo(new Branching(scene.table().table(), scene.source().clock()).create("trial", Optional.empty()), "9,9");
        scene.table().table().consumers().set("reader", scene.table().latestId());
        scene.backUp();
        scene.checkSame();
        assertThat(scene.backUp()).extracting(Backup.Copied::sentFiles, Backup.Copied::deletedFiles).containsExactly(0L, 0L);

        List<String> before = files(scene.copy());
        scene.write(1);
        long sent = scene.backUp().sentFiles();
        assertThat(files(scene.copy()).stream().filter(file -> !before.contains(file) && !file.startsWith("backup/"))).hasSize((int) sent);

        // A restored table goes on recording, and can be backed up to the same copy
        NumberTable restored = scene.restore();
        RecordedHistory history = scene.source().history().of(restored);
        restored.write("1,100");
        history.record();
        scene.source().clock().advance(ArchiveScene.STEP);
        new Expiry(restored.table(), restored.clock()).expireOlderThan(Duration.ZERO);
        assertThat(BackupScene.backUp(restored.catalog(), scene.copy().catalog(), restored.clock()).deletedFiles()).isPositive();
        history.of(scene.copy()).checkAll();
    }

    @Test
    void testSpellingOfTheRecord()
    {
        BackupScene scene = BackupScene.plain(1);
        scene.backUp();
        Table copy = scene.copy().table();
        assertThat(new String(copy.storage().read(copy.location() + "/backup/run-1"), UTF_8).replaceAll("\\s", ""))
                .matches("\\{'version':1,'table':'\\w+','publishing':false,'files':\\['\\w+','\\w+']}".replace('\'', '"'));
    }

    @Test
    void testFollowsRollbackTagsAndBranches()
    {
        BackupScene scene = BackupScene.plain(3);
        Tagging tagging = new Tagging(scene.table().table(), scene.source().clock());
        Branching branching = new Branching(scene.table().table(), scene.source().clock());
        scene.table().writeTo(branching.create("trial", Optional.empty()), "9,9");
        scene.table().tag("moved");
        scene.backUp();

        branching.drop("trial");
        new Rollback(scene.table().table(), scene.source().clock()).toSnapshot(1, true);
        scene.source().clock().advance(ArchiveScene.STEP);
        scene.table().write("7,7");
        tagging.create("moved", Optional.empty(), Optional.empty());
        scene.backUp();
        scene.checkSame();
        assertThat(scene.copy().rows(new Version.AtSnapshot(2))).contains("7,7");
        assertThat(files(scene.copy())).noneMatch(file -> file.startsWith("branch/"));
    }

    @Test
    void testExpiryThatOvertakesIsHeldBack()
    {
        BackupScene scene = BackupScene.plain(2);
        List<String> holds = new ArrayList<>();
        // Whenever a data file is about to be read, all files are replaced and the old ones expire
        scene.source().files().beforeEach("read", "/bucket-0/", () -> {
            scene.table().overwrite("1," + scene.table().latestId());
            scene.source().clock().advance(ArchiveScene.STEP);
            scene.source().expire();
            scene.table().table().consumers().all().forEach(consumer -> holds.add(consumer.consumerId()));
        });
        long copied = scene.backUp().latest().orElseThrow().id();
        scene.source().files().beforeEach("none", "", () -> {});

        assertThat(holds).isNotEmpty().allMatch(BackupHolds::isHold);
        assertThat(scene.table().table().consumers().all()).isEmpty();
        assertThat(faults(scene.copy())).isEmpty();
        assertThat(scene.copy().rows()).isEqualTo(scene.table().rows(new Version.AtSnapshot(copied)));
    }

    @Test
    void testHoldOfKilledBackupLapses()
    {
        BackupScene scene = BackupScene.plain(3);
        Table table = scene.table().table();
        table.consumers().set(BackupHolds.newName(), 1);
        assertThat(new Expiry(table, Clock.systemUTC()).expireOlderThan(Duration.ofDays(-36_500))).isZero();
        assertThat(new Expiry(table, Clock.offset(Clock.systemUTC(), BackupHolds.LIFE.plusMinutes(1))).expireOlderThan(Duration.ofDays(-36_500))).isEqualTo(2);
        assertThat(table.consumers().all()).isEmpty();
    }

    @Test
    void testUndisturbedBackupOnlyReadsItsSource()
    {
        BackupScene scene = BackupScene.recorded(ArchiveScene.KINDS.getLast(), 1, 1);
        scene.source().files().heal();
        scene.backUp();
        assertThat(scene.source().files().heal()).isNotEmpty().doesNotContain(true);
    }

    @Test
    void testRefusals()
    {
        BackupScene original = BackupScene.recorded(ArchiveScene.KINDS.getLast(), 1, 1);
        original.backUp();
        checkRefused(original, "was written to since", scene -> scene.copy().write("8,8"));
        checkRefused(original, "was written to since", scene -> scene.copy().tag("mine"));
        checkRefused(original, "is not a copy that a backup made", scene -> scene.copy().storage().deleteDirectory(path(scene.copy(), "backup")));
        checkRefused(original, "has no snapshots", scene -> scene.table().storage().deleteDirectory(path(scene.table(), "snapshot")));
        checkRefused(original, "history archive is gone", scene -> scene.table().storage().deleteDirectory(path(scene.table(), "history")));
        checkRefused(original, "snapshot-2 is missing", scene -> scene.table().storage().delete(path(scene.table(), "snapshot/snapshot-2")));
        checkRefused(original, "branch-trial/schema/schema-0 is missing", scene -> {
            Table branch = new Branching(scene.table().table(), scene.source().clock()).create("trial", Optional.empty());
            branch.storage().delete(branch.schemas().path(0));
        });
        checkRefused(original, "dropped and created again", scene -> {
            scene.table().catalog().dropDatabase(NumberTable.NAME.database(), true);
            scene.table().create("k,v").write("1,1");
        });
        checkRefused(original, "has changed since it was copied", scene -> {
            Snapshot first = scene.table().table().snapshots().get(1);
            scene.table().table().snapshots().delete(1);
            scene.table().table().snapshots().create(first.withTime(first.timeMillis() + 1));
        });
        checkRefused(original, "which is damaged", scene -> {
            List<String> before = files(scene.table());
            scene.table().overwrite("5,5");
            String name = files(scene.table()).stream().filter(file -> file.startsWith("bucket-") && !before.contains(file)).findAny().orElseThrow();
            String data = path(scene.table(), name);
            byte[] content = scene.table().storage().read(data);
            // Within the first page
            content[30] ^= 1;
            scene.table().storage().overwrite(data, content);
        });
        assertThatThrownBy(() -> BackupScene.backUp(original.table().catalog(), original.table().catalog(), original.source().clock()))
                .hasMessageContaining("the table's own folder");
        Catalog inside = new Warehouse(original.table().storage(), path(original.table(), "copies")).catalog();
        assertThatThrownBy(() -> BackupScene.backUp(original.table().catalog(), inside, original.source().clock())).hasMessageContaining("lies in the other");
    }

    @Test
    void testCopyIsMended()
    {
        BackupScene scene = BackupScene.plain(3);
        scene.backUp();
        Storage storage = scene.copy().storage();
        List<String> data = files(scene.copy()).stream().filter(file -> file.startsWith("bucket-")).toList();
        storage.delete(path(scene.copy(), data.get(0)));
        storage.overwrite(path(scene.copy(), data.get(1)), new byte[10]);
        storage.overwrite(path(scene.copy(), "snapshot/snapshot-2"), new byte[10]);
        // The copy's own is good, and stays
        scene.table().storage().overwrite(path(scene.table(), data.get(2)), new byte[10]);
        assertThat(faults(scene.copy())).hasSize(3);

        assertThat(scene.backUp().sentFiles()).isEqualTo(3);
        assertThat(faults(scene.copy())).isEmpty();
    }

    @Test
    void testSchema()
    {
        BackupScene scene = BackupScene.plain(1);
        Warehouse source = scene.table().warehouse();
        Catalog target = scene.copy().catalog();
        TableName viewName = new TableName("plant", "open");
        View view = new View("SELECT 1", Optional.of("a comment"), Map.of("owner", "dana"));
        source.catalog().createView(viewName, view, false);
        Table broken = source.create("plant.broken", "k");
        source.storage().overwrite(broken.schemas().path(0), new byte[3]);
        String position = "/plant.db/_ingest/erp/epoch-2";
        source.storage().overwrite(source.location() + position, "{}".getBytes(UTF_8));

        BackupScene.Outcomes outcomes = new BackupScene.Outcomes();
        Backup backup = new Backup(source.catalog(), target, BackupScene.run(scene.source().clock()), outcomes);
        assertThat(backup.schema("PLANT")).isFalse();
        assertThat(outcomes.failures).singleElement().asString().contains("plant.broken", "schema-0 is damaged");
        assertThat(target.findView(viewName)).contains(view);
        scene.checkSame();
        // It would be ahead of the table that failed
        assertThat(scene.copy().storage().exists(scene.copy().warehouse().location() + position)).isFalse();

        source.catalog().dropTable(broken.name());
        source.catalog().dropTable(NumberTable.NAME);
        assertThat(backup.schema("plant")).isTrue();
        assertThat(scene.copy().storage().exists(scene.copy().warehouse().location() + position)).isTrue();
        assertThat(outcomes.notes).contains("plant.orders: is not in the source, and stays in the target");
        assertThat(scene.copy().rows()).hasSize(3);
    }

    @Test
    void testErasureReachesTheCopy()
    {
        ErasureScene scene = ErasureScene.of("primary-key=id bucket=1 " + ErasureScene.HISTORY);
        ErasedPeople keys = ErasedPeople.of(2);
        scene.write(1, 1, 2, 3);
        scene.archive();
        NumberTable copy = new NumberTable(new Warehouse(scene.store().storage(), "memory:///copies"), scene.clock());
        ErasureScene copied = new ErasureScene(scene.files(), scene.clock(), copy, scene.seen());
        BackupScene.backUp(scene.store().catalog(), copy.catalog(), scene.clock());
        assertThat(copied.filesHolding(keys)).isNotEmpty();

        scene.erase(keys);
        BackupScene.backUp(scene.store().catalog(), copy.catalog(), scene.clock());
        copied.checkErased(keys);
        assertThat(KeyErasure.all(copy.table())).hasSize(1).isEqualTo(KeyErasure.all(scene.table()));
    }

    private static void checkRefused(BackupScene original, String message, Consumer<BackupScene> change)
    {
        BackupScene scene = original.duplicate();
        change.accept(scene);
        List<String> before = files(scene.copy()).stream().filter(file -> !file.startsWith("backup/")).toList();
        List<String> rows = scene.copy().rows();
        assertThatThrownBy(scene::backUp).hasMessageContainingAll("plant.orders", message);
        assertThat(files(scene.copy())).containsAll(before);
        assertThat(scene.copy().rows()).isEqualTo(rows);
    }
}
