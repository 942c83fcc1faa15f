package dev.tidemark.writer.erase;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.plan.FileStatistics;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.writer.archive.ArchiveChanges;
import dev.tidemark.writer.archive.ArchiveRewrite;
import dev.tidemark.writer.commit.CommitFailures;
import dev.tidemark.writer.commit.ErasingCommits;
import dev.tidemark.writer.upkeep.ListedFiles;
import io.trino.filesystem.FileEntry;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import org.roaringbitmap.RoaringBitmap;

import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Takes the erased keys out of the history archive, in one commit, and deletes all that its earlier versions had.
 * <p>
 * At the step of the erasure's commit the keys have no rows, so every version of theirs that began by then has ended. Those go, with their tombstones.
 * A version that began later is a new row of the table, and stays.
 * <p>
 * An archiver commits only on top of the version that it began from. So the files that are listed before this commit, and unused after it,
 * will never be used, and are deleted unread.
 */
final class ArchivedVersions
{
    private static final int MAX_ATTEMPTS = 100;

    private final Table table;
    private final Table folder;
    private final Clock clock;
    private final KeySelection keys;
    private final AggregatedMemoryContext memory;
    private final Map<Definition, KeySelection> selections = new HashMap<>();
    private final Set<String> clean = new HashSet<>();
    // By file name. They outlast a lost race, so that a busy archiver cannot make this start again and again.
    private final Map<String, ArchiveChanges> copies = new HashMap<>();

    private long rewrittenFiles;

    private record Definition(long layoutId, boolean replacedSince) {}

    ArchivedVersions(Table table, Clock clock, KeySelection keys, AggregatedMemoryContext memory)
    {
        this.table = table;
        this.folder = Archive.folderOf(table);
        this.clock = clock;
        this.keys = keys;
        this.memory = memory;
    }

    /**
     * Refuses an archive that has rows of a definition with another key.
     */
    void checkDefinitions()
    {
        Archive.open(table).ifPresent(archive -> versionFiles(archive).forEach(file -> keysOf(archive, file)));
    }

    /**
     * Gives a consumer the key of each version to erase.
     */
    void visit(BiConsumer<BucketId, Page> found)
    {
        Archive.open(table).ifPresent(archive -> versionFiles(archive).forEach(file -> {
            if (find(archive, file, Long.MAX_VALUE, page -> found.accept(file.bucket(), page)).isEmpty() && !isBoundedByErasedKey(archive, file)) {
                clean.add(file.file().fileName());
            }
        }));
    }

    /**
     * @param snapshotId of the erasure's commit, which must have been archived
     */
    void erase(long snapshotId)
    {
        try {
            Optional<Snapshot> previous = Optional.empty();
            for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
                Optional<Archive> archive = Archive.open(table);
                if (archive.isEmpty()) {
                    return;
                }
                if (previous.filter(since -> mayHaveErased(since, archive.get().version())).isPresent()) {
                    discardCopies();
                }
                previous = archive.map(Archive::version);
                if (tryErase(archive.get(), snapshotId)) {
                    return;
                }
            }
            throw error(TRANSACTION_CONFLICT, "Archivers of table %s keep coming first", table);
        }
        finally {
            discardCopies();
        }
    }

    long rewrittenFiles()
    {
        return rewrittenFiles;
    }

    private boolean tryErase(Archive archive, long snapshotId)
    {
        ListedFiles files = new ListedFiles(folder);
        List<FileEntry> listed;
        Optional<Snapshot> committed;
        try {
            long step = lastStepOf(archive, snapshotId);
            ArchiveChanges changes = ArchiveChanges.join(versionFiles(archive).stream().flatMap(file -> copy(archive, file, step).stream()).toList());
            listed = files.all();
            committed = commit(archive, changes);
        }
        catch (TrinoException e) {
            // A commit whose outcome is unknown is simply made again
            if ((!Storage.isMissingFile(e) && !CommitFailures.mayBeCommitted(e)) || Archive.isCurrent(table, Optional.of(archive))) {
                throw e;
            }
            return false;
        }
        committed.ifPresent(version -> {
            OldVersions.deleteBefore(folder, version);
            files.unused(listed).forEach(file -> table.storage().delete(file.location().toString()));
        });
        return committed.isPresent();
    }

    private Optional<Snapshot> commit(Archive archive, ArchiveChanges changes)
    {
        changes.added().stream().map(file -> file.path(folder)).filter(path -> !table.storage().exists(path)).findFirst().ifPresent(path -> {
            throw Storage.missing(path, null);
        });
        boolean mayBeCommitted = false;
        try {
            Optional<Snapshot> committed = new ErasingCommits(folder, clock).tryCommit(
                    archive.version(),
                    Lists.transform(changes.removed(), ArchiveFile::toEntry),
                    Lists.transform(changes.added(), ArchiveFile::toEntry),
                    archive.state().toProperties());
            mayBeCommitted = committed.isPresent();
            return committed;
        }
        catch (TrinoException e) {
            mayBeCommitted = CommitFailures.mayBeCommitted(e);
            throw e;
        }
        finally {
            if (mayBeCommitted) {
                changes.removed().forEach(file -> copies.remove(file.file().fileName()));
                rewrittenFiles = changes.removed().size();
            }
        }
    }

    private Optional<ArchiveChanges> copy(Archive archive, ArchiveFile file, long step)
    {
        String name = file.file().fileName();
        if (!clean.contains(name) && !copies.containsKey(name)) {
            RoaringBitmap rows = find(archive, file, step, _ -> {});
            if (rows.isEmpty() && !isBoundedByErasedKey(archive, file)) {
                clean.add(name);
            }
            else {
                copies.put(name, new ArchiveRewrite(table, clock, memory).without(file, rows));
            }
        }
        return Optional.ofNullable(copies.get(name));
    }

    private RoaringBitmap find(Archive archive, ArchiveFile file, long lastStep, Consumer<Page> found)
    {
        KeySelection own = keysOf(archive, file);
        if (file.leastFrom() > lastStep || !own.matchesPartition(file.bucket().partition())
                || !FileStatistics.of(folder, ArchiveSchemas.forReading(own.key()), file.file()).mayMatch(own.storedFilter())) {
            return new RoaringBitmap();
        }
        List<Field> columns = ImmutableList.<Field>builder().addAll(own.key()).add(Validity.FROM).build();
        return own.find(
                ArchivedRows.open(folder, own.key(), file).open(columns, memory),
                (batch, position) -> BIGINT.getLong(batch.column(own.key().size()), position) <= lastStep,
                found);
    }

    // The key range of a very large file can end with a key of its neighbour
    private boolean isBoundedByErasedKey(Archive archive, ArchiveFile file)
    {
        KeySelection own = keysOf(archive, file);
        return own.matchesPartition(file.bucket().partition())
                && Stream.of(file.file().minKey(), file.file().maxKey()).anyMatch(bound -> own.matches(own.schema().trimmedKey(), bound));
    }

    private KeySelection keysOf(Archive archive, ArchiveFile file)
    {
        return selections.computeIfAbsent(
                new Definition(file.file().schemaId(), archive.state().origins().higher(file.period()) != null),
                definition -> keys.require(table, new ArchiveSchemas(folder).source(definition.layoutId()), definition.replacedSince()));
    }

    // Another erasure deletes the copies, whatever they hold
    private boolean mayHaveErased(Snapshot since, Snapshot until)
    {
        return LongStream.rangeClosed(since.id() + 1, until.id()).anyMatch(id -> folder.snapshots().find(id).map(KeyErasure::hasMade).orElse(true));
    }

    private void discardCopies()
    {
        ArchiveChanges.join(copies.values()).discard(table);
        copies.clear();
    }

    private static long lastStepOf(Archive archive, long snapshotId)
    {
        long step = archive.state().last();
        while (step >= archive.state().first() && archive.log().step(step).snapshot().id() > snapshotId) {
            step--;
        }
        return step;
    }

    private static List<ArchiveFile> versionFiles(Archive archive)
    {
        return archive.periods().values().stream().flatMap(List::stream).flatMap(period -> period.files().stream()).toList();
    }
}
