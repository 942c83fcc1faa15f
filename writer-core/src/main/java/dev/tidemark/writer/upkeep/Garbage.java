package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Collects files that may have become unused, and deletes those that no remaining snapshot, tag or changelog record of any branch uses. If a version
 * exists but cannot be read, nothing is deleted. Files are compared by name, as names are never reused.
 */
final class Garbage
{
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
     * For files that came from versions which have just been removed.
     *
     * @return the number of files deleted
     */
    int deleteUnused()
    {
        return deleteUnused(false);
    }

    /**
     * For files that were found in the table's folders. It also takes in versions that the hints of their folder do not lead to.
     *
     * @return the number of files deleted
     */
    int deleteOrphans()
    {
        return deleteUnused(true);
    }

    /**
     * The names of the files that {@link #deleteOrphans} would delete.
     */
    Set<String> orphanNames()
    {
        spareUsed(true);
        return Set.copyOf(pathsByName.keySet());
    }

    private int deleteUnused(boolean listed)
    {
        spareUsed(listed);
        return table.storage().deleteUnused(pathsByName.values());
    }

    private void spareUsed(boolean listed)
    {
        if (pathsByName.isEmpty()) {
            return;
        }
        Map<Table, Optional<Snapshot>> latestSeen = new LinkedHashMap<>();
        Consumer<Table> walk = branch -> latestSeen.put(branch, spareVersions(branch, listed));
        walk.accept(table);
        if (!table.isMainBranch()) {
            walk.accept(table.onBranch(Table.MAIN_BRANCH));
        }
        if (listed) {
            table.branches().names().stream().filter(name -> !name.equals(table.branch())).map(table::onBranch).forEach(walk);
        }
        else if (!pathsByName.isEmpty()) {
            new OtherBranches(table, pathsByName.keySet(), walk).spare();
        }
        // Meanwhile a commit may have taken over the files of a tag or a branch that was gone when its turn came
        latestSeen.forEach((branch, seen) -> {
            if (!pathsByName.isEmpty() && !branch.snapshots().latest().equals(seen)) {
                new UsedFiles(branch, pathsByName.keySet()).spareSnapshots(false);
            }
        });
    }

    // A snapshot may get a tag or a changelog record and then expire. Looking at snapshots first means that one of the two is seen.
    private Optional<Snapshot> spareVersions(Table branch, boolean listed)
    {
        UsedFiles used = new UsedFiles(branch, pathsByName.keySet());
        Optional<Snapshot> latest = used.spareSnapshots(listed);
        used.spareTags(listed);
        used.spareRecords(listed);
        return latest;
    }
}
