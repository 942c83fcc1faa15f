package dev.tidemark.writer.upkeep;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.primitives.Longs;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.FolderListing;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.writer.upkeep.AddedFiles.Kind;
import io.trino.filesystem.FileEntry;
import io.trino.spi.TrinoException;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;

/**
 * Removes, from a set of candidates for deletion, the files that the branches in a table's {@code branch} folder use. One listing of that folder names
 * the versions of all of them, and a {@link FolderListing} knows their content, so a branch that has not changed costs no request of its own.
 * <p>
 * A listing is not taken in one moment. It can miss a state that moves meanwhile, as from a snapshot to a tag. So it counts for a branch only if
 * the next listing shows that branch the same. A branch that differs, or that is not in good order, is walked version by version as the table's own is.
 *
 * @param table the branch that is left out
 * @param candidates names of files. Those that are found to be used are removed from the set.
 * @param walk removes the files that one branch uses
 */
record OtherBranches(Table table, Set<String> candidates, Consumer<Table> walk)
{
    // An object store lists this many files in one request. For branches with more, a walk, which does not list them, is the cheaper way.
    private static final int MAX_FILES_OF_A_BRANCH = 1000;
    private static final Pattern VERSION_FILE = Pattern.compile("(snapshot|changelog|tag)/\\1-([^/]+)|snapshot/LATEST");
    private static final String HINT = "LATEST";

    void spare()
    {
        List<String> names = table.branches().names().stream().filter(name -> !name.equals(table.branch())).toList();
        if (names.isEmpty()) {
            return;
        }
        AtomicLong lastCount = table.storage().cache().get(table.location() + "#branch-files#" + names.hashCode(), AtomicLong::new, _ -> Long.BYTES);
        if (lastCount.get() > (long) MAX_FILES_OF_A_BRANCH * names.size()) {
            names.forEach(name -> walk.accept(table.onBranch(name)));
            return;
        }

        List<FileEntry> files = table.branches().files();
        lastCount.set(files.size());
        FolderListing listing = new FolderListing(table.storage(), files);
        Map<String, Map<String, FileEntry>> first = versionFiles(files);
        Set<String> walked = new HashSet<>();
        List<String> unsure = first.entrySet().stream()
                .filter(branch -> !candidates.isEmpty() && !spareListed(table.onBranch(branch.getKey()), branch.getValue(), listing))
                .map(Map.Entry::getKey)
                .toList();
        // While one branch is walked, another may take over its commits. So a listing comes last.
        do {
            unsure.forEach(name -> walk.accept(table.onBranch(name)));
            walked.addAll(unsure);
            Map<String, Map<String, FileEntry>> now = candidates.isEmpty() ? first : versionFiles(table.branches().files());
            unsure = Sets.union(first.keySet(), now.keySet()).stream()
                    .filter(name -> !walked.contains(name) && !Objects.equals(first.get(name), now.get(name)))
                    .toList();
        }
        while (!unsure.isEmpty());
    }

    // By branch, and then by the path within it
    private Map<String, Map<String, FileEntry>> versionFiles(List<FileEntry> files)
    {
        Map<String, Map<String, FileEntry>> branches = new TreeMap<>(table.branches().byBranch(files));
        branches.remove(table.branch());
        branches.values().forEach(own -> own.keySet().removeIf(path -> !VERSION_FILE.matcher(path).matches()));
        return branches;
    }

    /**
     * @return false if the branch has to be walked
     */
    private boolean spareListed(Table branch, Map<String, FileEntry> files, FolderListing listing)
    {
        NavigableMap<Long, FileEntry> snapshots = numbered(files, "snapshot/snapshot-");
        NavigableMap<Long, FileEntry> records = numbered(files, "changelog/changelog-");
        List<FileEntry> tags = files.entrySet().stream().filter(file -> file.getKey().startsWith("tag/")).map(Map.Entry::getValue).toList();
        // The walk refuses negative ids, and a hint that tells of a lost snapshot
        long lastId = snapshots.isEmpty() ? 0 : snapshots.lastKey();
        if (!snapshots.headMap(0L).isEmpty() || !records.headMap(0L).isEmpty() || hint(files, listing) > lastId) {
            return false;
        }
        try {
            return spareAll(branch, Kind.SNAPSHOT, listing.read(List.copyOf(snapshots.values()), file -> branch.snapshots().find(idOf(file))))
                    && spareAll(branch, Kind.TAG, Lists.transform(listing.read(tags, branch.tags()::read), tag -> tag.map(Tag::snapshot)))
                    && spareAll(branch, Kind.RECORD, listing.read(List.copyOf(records.values()), file -> branch.changelogs().find(idOf(file))));
        }
        catch (TrinoException e) {
            if (Storage.isMissingFile(e)) {
                return false;
            }
            throw e;
        }
    }

    private boolean spareAll(Table branch, Kind kind, List<Optional<Snapshot>> versions)
    {
        if (versions.stream().anyMatch(Optional::isEmpty)) {
            return false;
        }
        new UsedFiles(branch, candidates).spareChain(versions.stream().map(Optional::orElseThrow).sorted(comparingLong(Snapshot::id)).toList(), kind);
        return true;
    }

    private long hint(Map<String, FileEntry> files, FolderListing listing)
    {
        Function<FileEntry, Optional<String>> reader = file -> table.storage().readIfExists(file.location().toString(), bytes -> new String(bytes, UTF_8));
        return Optional.ofNullable(files.get("snapshot/" + HINT))
                .flatMap(file -> listing.read(List.of(file), reader).getFirst())
                .map(text -> Longs.tryParse(text.strip()))
                .orElse(0L);
    }

    private static NavigableMap<Long, FileEntry> numbered(Map<String, FileEntry> files, String prefix)
    {
        NavigableMap<Long, FileEntry> numbered = new TreeMap<>();
        files.forEach((path, file) -> {
            Long id = path.startsWith(prefix) ? Longs.tryParse(path.substring(prefix.length())) : null;
            if (id != null) {
                numbered.put(id, file);
            }
        });
        return numbered;
    }

    private static long idOf(FileEntry file)
    {
        String name = file.location().fileName();
        return Long.parseLong(name.substring(name.indexOf('-') + 1));
    }
}
