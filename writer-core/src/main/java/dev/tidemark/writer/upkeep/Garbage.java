package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Tag;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Files that may have become unused. Each is deleted only if no remaining version of any branch is found to use it; a
 * version that exists but cannot be read stops the deletion. Files are told apart by name, as names are never reused.
 */
final class Garbage
{
    private static final int MAX_ATTEMPTS = 20;

    private final Table table;
    private final Map<String, String> pathsByName = new LinkedHashMap<>();

    Garbage(Table table)
    {
        this.table = table;
    }

    void add(String path)
    {
        pathsByName.put(FileNames.nameOf(path), path);
    }

    /**
     * A walk that adds what it meets.
     */
    VersionFiles adding()
    {
        return new VersionFiles(table, this::add);
    }

    /**
     * For files that came from the versions with ids in a range of this branch. A file is used by consecutive ids, so only
     * the versions within and next to the range can share it.
     *
     * @return the number of files deleted
     */
    int deleteUnusedAround(long firstId, long lastId)
    {
        if (pathsByName.isEmpty()) {
            return 0;
        }
        VersionFiles keeping = keeping(table);
        // Versions turn from snapshots into tags and records, so they are looked at in that order
        untilStable(() -> table.snapshots().earliest().map(earliest -> keepSnapshot(table, earliest, () -> keeping.state(earliest))).orElse(true));
        untilStable(() -> {
            List<Tag> tags = table.tags().all();
            long before = tags.stream().mapToLong(tag -> tag.snapshot().id()).filter(id -> id < firstId).max().orElse(firstId);
            long after = tags.stream().mapToLong(tag -> tag.snapshot().id()).filter(id -> id > lastId).min().orElse(lastId);
            return tags.stream().filter(tag -> tag.snapshot().id() >= before && tag.snapshot().id() <= after).allMatch(tag -> keepTag(table, tag, keeping));
        });
        table.changelogs().find(lastId).or(() -> table.changelogs().earliest()).ifPresent(keeping::record);
        branches().filter(branch -> !branch.branch().equals(table.branch())).forEach(this::keepBranch);
        return delete();
    }

    /**
     * @return the number of files deleted
     */
    int deleteUnused()
    {
        if (!pathsByName.isEmpty()) {
            branches().forEach(this::keepBranch);
        }
        return delete();
    }

    private int delete()
    {
        return table.storage().deleteUnused(pathsByName.values());
    }

    private Stream<Table> branches()
    {
        return Stream.concat(Stream.of(Table.MAIN_BRANCH), table.branches().names().stream()).map(table::onBranch);
    }

    private void keepBranch(Table branch)
    {
        VersionFiles keeping = keeping(branch);
        // Commits go on during the walk. Should they have expired all that was listed, the files that they carry on are still in use.
        untilStable(() -> {
            long walked = -1;
            List<Long> ids = branch.snapshots().ids();
            for (long id : ids) {
                boolean follows = walked == id - 1;
                Optional<Snapshot> snapshot = branch.snapshots().find(id);
                if (snapshot.isPresent() && keepSnapshot(branch, snapshot.get(), () -> keepWhole(keeping, snapshot.get(), follows))) {
                    walked = id;
                }
            }
            return ids.isEmpty() || walked == ids.getLast();
        });
        branch.tags().all().forEach(tag -> keepTag(branch, tag, keeping));
        long walked = -1;
        for (Snapshot record : branch.changelogs().all()) {
            if (record.id() != walked + 1 || !VersionFiles.recordKeepsData(branch, record)) {
                keeping.record(record);
            }
            else {
                VersionFiles.whereStillThere(() -> {
                    keeping.lists(record);
                    keeping.addedData(record);
                });
            }
            walked = VersionFiles.recordKeepsData(branch, record) ? record.id() : -1;
        }
    }

    private static void keepWhole(VersionFiles keeping, Snapshot snapshot, boolean followsWalked)
    {
        keeping.changelog(snapshot);
        if (followsWalked) {
            keeping.lists(snapshot);
            keeping.indexes(snapshot);
            keeping.addedData(snapshot);
        }
        else {
            keeping.state(snapshot);
        }
    }

    private VersionFiles keeping(Table branch)
    {
        return new VersionFiles(branch, path -> pathsByName.remove(FileNames.nameOf(path)));
    }

    private static boolean keepSnapshot(Table branch, Snapshot snapshot, Runnable walk)
    {
        return walkUnlessGone(walk, () -> branch.snapshots().exists(snapshot.id()));
    }

    private static boolean keepTag(Table branch, Tag tag, VersionFiles keeping)
    {
        return walkUnlessGone(() -> keeping.state(tag.snapshot()), () -> branch.tags().find(tag.name()).isPresent());
    }

    // False if another process removed the version during the walk
    private static boolean walkUnlessGone(Runnable walk, BooleanSupplier exists)
    {
        try {
            walk.run();
            return true;
        }
        catch (TrinoException e) {
            if (!Storage.isMissingFile(e) || exists.getAsBoolean()) {
                throw e;
            }
            return false;
        }
    }

    private void untilStable(BooleanSupplier walk)
    {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            if (walk.getAsBoolean()) {
                return;
            }
        }
        throw new TrinoException(StandardErrorCode.TRANSACTION_CONFLICT, "Cannot tell which files of table %s are unused: its versions expire faster than they can be read".formatted(table));
    }
}
