package dev.tidemark.writer;

import com.google.common.collect.Streams;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A small table in a store that can fail, with what its readers saw. Its older commits are archived, and the newer ones are not.
 */
record ArchiveScene(FaultyFileSystem files, ManualClock clock, NumberTable table, RecordedHistory history)
{
    static final Duration STEP = Duration.ofMinutes(15);
    static final List<String> KINDS = List.of(
            "primary-key=k bucket=2 merge-engine=aggregation fields.v.aggregate-function=sum",
            "primary-key=k bucket=1 deletion-vectors.enabled=true",
            "bucket=-1");
    /**
     * Each run of an archiver makes several commits, and closes periods.
     */
    static final HistoryLimits LIMITS = new HistoryLimits(3, 2, 1, 3, 1, 0, 200, 200, 4);

    static ArchiveScene of(String options, int archivedWrites, int laterWrites)
    {
        FaultyFileSystem files = new FaultyFileSystem();
        ManualClock clock = new ManualClock();
        NumberTable table = NumberTable.inMemory(files, clock)
                .create("k,v", (options + " tidemark.history.retention=1d snapshot.num-retained.min=1 snapshot.time-retained=30d").split(" "));
        ArchiveScene scene = new ArchiveScene(files, clock, table, new RecordedHistory(table));
        for (int write = 0; write < archivedWrites + laterWrites; write++) {
            scene.write();
            if (write + 1 == archivedWrites) {
                scene.archive();
                scene.expire();
            }
        }
        return scene;
    }

    ArchiveScene copy()
    {
        FaultyFileSystem copied = files.copy();
        ManualClock own = new ManualClock();
        own.advance(Duration.between(own.instant(), clock.instant()));
        NumberTable copy = new NumberTable(Warehouse.inMemory(copied).withCache(new MetadataCache(16 << 20)), own);
        return new ArchiveScene(copied, own, copy, history.of(copy));
    }

    /**
     * The same files, as a process without a warm cache sees them.
     */
    ArchiveScene elsewhere()
    {
        NumberTable other = new NumberTable(Warehouse.inMemory(files).withCache(new MetadataCache(16 << 20)), clock);
        return new ArchiveScene(files, clock, other, history.of(other));
    }

    void write()
    {
        long id = table.latestId();
        String[] records = {id % 5 + "," + id, (id + 1) % 5 + ",1", (id + 3) % 7 + ",2"};
        if (id % 4 == 3) {
            table.overwrite(records);
        }
        else {
            table.write(records);
        }
        history.record();
        clock.advance(STEP);
    }

    void archive()
    {
        LIMITS.apply(() -> WrittenTable.withMemory(upkeep()::archive));
    }

    /**
     * Leaves the latest snapshot.
     */
    void expire()
    {
        LIMITS.apply(() -> new Expiry(table.table(), clock).expireOlderThan(Duration.ZERO));
    }

    HistoryUpkeep upkeep()
    {
        return new HistoryUpkeep(table.table(), clock);
    }

    /**
     * Another engine, which obeys only the consumer, would expire no commit that the archive lacks.
     */
    void checkHeld()
    {
        long lastArchived = Archive.open(table.table()).map(archive -> archive.log().step(archive.state().last()).snapshot().id()).orElse(1L);
        assertThat(table.table().consumers().nextSnapshot(Archive.CONSUMER).orElseThrow()).as("the consumer").isLessThanOrEqualTo(lastArchived);
    }

    /**
     * After expiry and orphan cleaning, the archive's folder has just what its latest version needs.
     */
    void checkCleanable()
    {
        Table folder = Archive.folderOf(table.table());
        new Expiry(folder, Clock.offset(clock, STEP)).expireOlderThan(Duration.ZERO);
        table.removeOrphans();
        Archive archive = Archive.open(table.table()).orElseThrow();
        List<String> used = Streams.concat(
                        archive.allFiles().stream().map(file -> file.file().fileName()),
                        folder.manifests().dataManifests(archive.version()).stream().map(ManifestFile::fileName),
                        Stream.of(archive.version().baseManifestList().fileName(), archive.version().deltaManifestList().fileName()),
                        Stream.of("snapshot-" + archive.version().id()))
                .toList();
        assertThat(archiveFiles().stream().map(path -> Storage.location(path).fileName()).filter(name -> !name.matches("schema-\\d+|LATEST|EARLIEST")))
                .containsExactlyInAnyOrderElementsOf(used);
    }

    List<String> archiveFiles()
    {
        return table.storage().listFiles(Archive.folderOf(table.table()).location()).stream().map(file -> file.location().toString()).sorted().toList();
    }

    /**
     * About as many of the numbers below a bound as {@code -Dtidemark.seeds} says, evenly spread from a random start.
     */
    static int[] some(int bound, int usualCount)
    {
        int stride = Math.max(1, bound / Seeds.count(usualCount));
        return IntStream.iterate(Seeds.random().nextInt(stride), number -> number < bound, number -> number + stride).toArray();
    }
}
