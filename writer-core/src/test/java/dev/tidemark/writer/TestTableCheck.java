package dev.tidemark.writer;

import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.AnalyzedStatistics;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.backup.TableCheck;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.upkeep.Branching;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Tagging;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.writer.BackupScene.faults;
import static dev.tidemark.writer.BackupScene.files;
import static dev.tidemark.writer.BackupScene.path;
import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

final class TestTableCheck
{
    @Test
    void testFaultsAreNamedWithTheirVersions()
    {
        BackupScene scene = BackupScene.plain(0, "write-only=true");
        NumberTable table = scene.table();
        List<String> data = new ArrayList<>();
        for (int commit = 1; commit <= 3; commit++) {
            table.write(commit + ",1");
            files(table).stream().filter(file -> file.startsWith("bucket-")).map(file -> path(table, file)).filter(not(data::contains)).forEach(data::add);
        }
        new Branching(table.table(), table.clock()).create("trial", Optional.empty());
        table.overwrite("4,1");
        assertThat(faults(table)).isEmpty();

        table.storage().delete(data.get(0));
        table.storage().overwrite(data.get(2), new byte[7]);
        table.storage().overwrite(table.table().snapshots().path(4), new byte[7]);
        List<String> holders = List.of("tag 'base-of-trial'", "snapshot 3 of branch 'trial'", "tag 'base-of-trial' of branch 'trial'");
        assertThat(faults(table)).extracting(TableCheck.Fault::path, TableCheck.Fault::isMissing, TableCheck.Fault::neededBy).containsExactlyInAnyOrder(
                tuple(data.get(0), true, Stream.concat(Stream.of("snapshots 1 to 3"), holders.stream()).toList()),
                tuple(data.get(2), false, Stream.concat(Stream.of("snapshot 3"), holders.stream()).toList()),
                tuple(table.table().snapshots().path(4), false, List.of("snapshot 4")));
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {
            "primary-key=k bucket=-1 deletion-vectors.enabled=true changelog-producer=lookup tidemark.history.retention=1d",
            "file-index.bitmap.columns=v file-index.in-manifest-threshold=0b file.format=orc changelog.time-retained=400d",
            "primary-key=k bucket=1 changelog-producer=input changelog.time-retained=400d file.format=avro",
    })
    void testEachFileLostCutOrChanged(String options)
    {
        BackupScene original = written(options);
        // A copy has only what is needed
        original.backUp();
        assertThat(faults(original.copy())).isEmpty();
        Set<String> kinds = new TreeSet<>();
        for (String file : files(original.copy())) {
            if (file.matches("backup/.*|.*/(LATEST|EARLIEST)")) {
                continue;
            }
            byte[] content = original.copy().storage().read(path(original.copy(), file));
            checkFound(original, file, (storage, path) -> storage.overwrite(path, Arrays.copyOf(content, content.length - 1)));
            checkFound(original, file, (storage, path) -> storage.overwrite(path, new byte[0]));
            if (isRequired(original.copy(), file)) {
                checkFound(original, file, Storage::delete);
            }
            checksummedByte(file, content).ifPresent(position -> checkFound(original, file, (storage, path) -> {
                byte[] changed = content.clone();
                changed[position] ^= 4;
                storage.overwrite(path, changed);
            }));
            kinds.add(file.replaceAll("-[-0-9a-f]{36}-\\d+|-\\d+", ""));
        }
        System.out.println("Damaged: " + kinds);
        assertThat(kinds).hasSizeGreaterThan(7);
    }

    @Tag("long")
    @Test
    void testNoAlarmBesideExpiry()
    {
        BackupScene original = BackupScene.recorded(ArchiveScene.KINDS.get(1), 2, 3);
        original.table().tag("soon-gone");
        original.source().files().heal();
        faults(original.table());
        for (int operation : ArchiveScene.some(original.source().files().heal().size(), 60)) {
            BackupScene scene = original.duplicate();
            scene.source().files().before(operation, () -> {
                scene.write(4);
                new Tagging(scene.table().table(), scene.source().clock()).delete("soon-gone");
                scene.source().archive();
                scene.source().expire();
                new Expiry(Archive.folderOf(scene.table().table()), scene.source().clock()).expireOlderThan(Duration.ofHours(-1));
            });
            assertThat(faults(scene.table())).as("operation %s", operation).isEmpty();
        }
    }

    private static BackupScene written(String options)
    {
        FaultyFileSystem files = new FaultyFileSystem();
        ManualClock clock = new ManualClock();
        NumberTable table = NumberTable.inMemory(files, clock).create("k,v", (options + " snapshot.num-retained.min=1 snapshot.time-retained=30d").split(" "));
        BackupScene scene = new BackupScene(new ArchiveScene(files, clock, table, new RecordedHistory(table)), new FaultyFileSystem());
        table.write(IntStream.range(10, 5_000).mapToObj(key -> key + "," + key % 3).toArray(String[]::new));
        table.tag("first");
        scene.write(1);
        WrittenTable.withMemory(scene.source().upkeep()::archive);
        new Expiry(table.table(), clock).expireOlderThan(Duration.ZERO);
        table.alter(new SchemaChange.SetComment(Optional.of("changed")));
        table.write("10,7");
        OptionalLong none = OptionalLong.empty();
        new MetadataCommits(table.table(), clock).recordStatistics(new AnalyzedStatistics(table.latestId(), table.schema().id(), none, none, Map.of()));
        table.write("11,7");
        return scene;
    }

    private static void checkFound(BackupScene original, String file, BiConsumer<Storage, String> damage)
    {
        NumberTable table = original.duplicate().copy();
        damage.accept(table.storage(), path(table, file));
        assertThat(faults(table)).extracting(TableCheck.Fault::path).containsExactly(path(table, file));
    }

    // Nothing refers to a tag, a consumer or the oldest version, and what precedes the commit of a record is not read again
    private static boolean isRequired(NumberTable table, String file)
    {
        String name = FileNames.nameOf(file);
        return !file.matches("(tag|consumer|changelog)/.*")
                && !file.equals("snapshot/snapshot-" + table.table().snapshots().ids().getFirst())
                && table.table().changelogs().all().stream().noneMatch(record -> record.baseManifestList().fileName().equals(name))
                && table.table().tags().all().stream().flatMap(tag -> tag.snapshot().changelogManifestList().stream())
                .noneMatch(list -> list.fileName().equals(name));
    }

    // The last byte of the first page of Parquet, of the last block of a manifest, or of a deletion vector
    private static OptionalInt checksummedByte(String file, byte[] content)
    {
        if (file.endsWith(".parquet")) {
            return OptionalInt.of(32);
        }
        if (file.contains("manifest/") && !file.contains("manifest-list-")) {
            return OptionalInt.of(content.length - 24);
        }
        return file.startsWith("index/") && content.length % Integer.BYTES != 0 ? OptionalInt.of(content.length - 5) : OptionalInt.empty();
    }
}
