package dev.tidemark.writer.backup;

import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.Storage;
import dev.tidemark.writer.upkeep.NeededFile;
import dev.tidemark.writer.upkeep.NeededFiles;
import io.trino.spi.TrinoException;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;

/**
 * Reads every file that the snapshots, tags and changelog records of a table's branches and its history archive need, each once. It changes nothing.
 * <p>
 * Expiry may delete a file before it is read. So a file that failed counts only if a version that is found afterwards needs it, and stays.
 */
@Internal
public final class TableCheck
{
    private static final int MAX_ROUNDS = 20;
    private static final List<Section> VERSIONS = List.of(Section.SNAPSHOTS, Section.TAGS, Section.RECORDS);

    private final Table table;
    private final Run run;
    private final Set<String> seen = new HashSet<>();
    private final Map<String, TrinoException> failures = new HashMap<>();
    private long undecoded;

    /**
     * @param neededBy such as "snapshots 3 to 7" and "tag 'audit'"; empty if no version refers to the file, as to that of a consumer
     */
    public record Fault(String path, TrinoException failure, List<String> neededBy)
    {
        public boolean isMissing()
        {
            return Storage.isMissingFile(failure);
        }

        /**
         * If it is neither this nor missing, the store has failed or the file has something that is not supported.
         */
        public boolean isDamaged()
        {
            return SmallFiles.isDamage(failure);
        }
    }

    /**
     * @param undecoded the files of a format that Tidemark does not read, which were only fetched
     */
    public record Result(long versions, long files, long bytes, long undecoded, List<Fault> faults) {}

    private TableCheck(Table table, Run run)
    {
        this.table = Run.afresh(table);
        this.run = run;
    }

    public static Result check(Table table, Run run)
    {
        return new TableCheck(table, run).check();
    }

    /**
     * The folders of a database that have snapshots but have lost their schemas, so that the catalog does not take them for tables.
     */
    public static List<Table> withoutSchemas(Catalog catalog, String database)
    {
        return catalog.plannedTable(new TableName(database, "any")).stream()
                .flatMap(any -> {
                    String parent = any.location().substring(0, any.location().lastIndexOf('/'));
                    return any.storage().listDirectories(parent).stream()
                            .map(name -> new Table(any.storage(), new TableName(database, name), parent + "/" + name));
                })
                .filter(TableCheck::lacksSchemas)
                .toList();
    }

    // A first backup writes the schemas last
    private static boolean lacksSchemas(Table folder)
    {
        try {
            return !folder.schemas().exist() && !folder.snapshots().ids().isEmpty() && !CopyRecord.isBeingPublished(folder);
        }
        catch (TrinoException _) {
            // A folder that cannot be looked into is listed as a table, and fails as one
            return false;
        }
    }

    private Result check()
    {
        long filesBefore = run.files();
        long bytesBefore = run.bytes();
        List<Cut> cuts = cuts();
        for (int round = 1; readAll(cuts); round++) {
            List<Cut> earlier = cuts;
            cuts = cuts();
            // If even a latest snapshot has expired under the reading, the files of the table's present rows may not have been met
            if (earlier.stream().flatMap(cut -> cut.versions(Section.SNAPSHOTS).stream().limit(1)).allMatch(StoredVersion::exists)) {
                break;
            }
            if (round == MAX_ROUNDS) {
                throw error(TRANSACTION_CONFLICT, "Cannot check table %s: its snapshots expire faster than they can be read. Keep them for longer", table);
            }
        }

        SortedMap<String, Fault> faults = new TreeMap<>();
        long versions = 0;
        for (Cut cut : cuts) {
            SmallFiles files = cut.files();
            files.faults().forEach((file, failure) -> faults.put(files.path(file), new Fault(files.path(file), failure, holder(cut.part(), file))));
            Stream.of(Section.values()).flatMap(section -> files.of(section).values().stream()).forEach(content -> run.count(1, content.length()));
            versions += VERSIONS.stream().mapToInt(section -> files.names(section).size()).sum();
        }
        for (Cut cut : cuts) {
            needers(cut).forEach((path, neededBy) -> faults.merge(
                    path,
                    new Fault(path, requireNonNull(failures.get(path)), neededBy),
                    (one, other) -> new Fault(path, one.failure(), Stream.concat(one.neededBy().stream(), other.neededBy().stream()).toList())));
        }
        // A data file cannot be decoded without its schema, which is then the file at fault
        List<String> badSchemas = cuts.stream()
                .flatMap(cut -> cut.files().faults().keySet().stream().filter(file -> file.startsWith(Section.SCHEMAS.folder())).map(cut.files()::path))
                .toList();
        faults.values().removeIf(fault -> !badSchemas.contains(fault.path()) && badSchemas.stream().anyMatch(fault.failure().toString()::contains));
        return new Result(versions, run.files() - filesBefore, run.bytes() - bytesBefore, undecoded, List.copyOf(faults.values()));
    }

    private List<Cut> cuts()
    {
        List<Cut> cuts = Cut.of(table, run);
        cuts.forEach(Cut::readRecords);
        return cuts;
    }

    /**
     * @return whether a file has failed
     */
    private boolean readAll(List<Cut> cuts)
    {
        record Outcome(String path, boolean decoded, Optional<TrinoException> failure) {}

        int failuresBefore = failures.size();
        for (Cut cut : cuts) {
            FileReader reader = new FileReader(cut.files().branch());
            // A manifest that was read once may fail when it is read again, and then its files are not met
            Stream<NeededFile> files = StoredVersion.needs(versions(cut), new NeededFiles(cut.files().branch(), Optional.empty()))
                    .map(StoredVersion.Need::file)
                    .filter(file -> seen.add(file.path()) || file.content() instanceof NeededFile.Unreadable);
            ConcurrentReads.map(files, file -> {
                try {
                    boolean decoded = FileReader.inTurn(file, () -> reader.read(file));
                    run.count(1, size(file));
                    return new Outcome(file.path(), decoded, Optional.empty());
                }
                catch (TrinoException e) {
                    return new Outcome(file.path(), true, Optional.of(e));
                }
            }).forEach(outcome -> {
                undecoded += outcome.decoded() ? 0 : 1;
                outcome.failure().ifPresent(failure -> failures.putIfAbsent(outcome.path(), failure));
            });
        }
        return failures.size() > failuresBefore;
    }

    // For each file that has failed, the versions of a part that need it
    private Map<String, List<String>> needers(Cut cut)
    {
        if (failures.isEmpty()) {
            return Map.of();
        }
        NeededFiles walker = new NeededFiles(cut.files().branch(), Optional.of(failures.keySet().stream().map(FileNames::nameOf).collect(toImmutableSet())));
        Map<String, VersionNames> needers = new HashMap<>();
        for (Section section : VERSIONS) {
            // Expiry goes from the oldest up, so once one is found to stay, the newer ones need no wait
            boolean stays = false;
            for (StoredVersion version : cut.versions(section).reversed()) {
                List<String> paths = version.files(walker, Optional.empty()).stream().filter(this::isAtFault).map(NeededFile::path).toList();
                if (paths.isEmpty()) {
                    continue;
                }
                boolean someMissing = paths.stream().map(failures::get).anyMatch(Storage::isMissingFile);
                if (someMissing && (!stays || section == Section.TAGS)) {
                    if (version.isLeaving(run)) {
                        continue;
                    }
                    stays = true;
                }
                paths.forEach(path -> needers.computeIfAbsent(path, _ -> new VersionNames()).add(section, version.file()));
            }
        }
        return Maps.transformValues(needers, names -> names.describe(cut.part()));
    }

    private static long size(NeededFile file)
    {
        return switch (file.content()) {
            case NeededFile.Listing listing -> listing.list().fileSize().orElse(0);
            case NeededFile.Manifest manifest -> manifest.manifest().fileSize();
            default -> FileReader.recordedSize(file).orElse(0);
        };
    }

    private boolean isAtFault(NeededFile file)
    {
        TrinoException failure = failures.get(file.path());
        return failure != null && (file.required() || !Storage.isMissingFile(failure));
    }

    private static List<String> holder(Part part, String file)
    {
        VersionNames names = new VersionNames();
        VERSIONS.stream().filter(section -> file.startsWith(section.folder() + "/")).forEach(section -> names.add(section, file));
        return names.describe(part);
    }

    private static List<StoredVersion> versions(Cut cut)
    {
        return VERSIONS.stream().flatMap(section -> cut.versions(section).stream()).toList();
    }
}
