package dev.tidemark.reader.archive;

import com.google.common.base.Suppliers;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

/**
 * One version of a table's history archive: the merged rows that readers of its main branch saw, step by step.
 * <p>
 * The archive is the folder {@code history} of the table, and is laid out as an append table of Paimon. So it is committed, expired and cleaned
 * by the code that does that for tables. Its files are of two kinds: the {@link CommitLog}, and the versions of each bucket's {@link Period}s.
 */
@Internal
public final class Archive
{
    public static final String FOLDER = "history";
    /**
     * The consumer that keeps every engine from expiring what is not archived.
     */
    public static final String CONSUMER = "tidemark-history";

    private final Table table;
    private final Table folder;
    private final Snapshot version;
    private final ArchiveState state;
    private final Supplier<Contents> contents = Suppliers.memoize(this::readContents);
    private final Supplier<CommitLog> log;

    private Archive(Table table, Table folder, Snapshot version)
    {
        this.table = table;
        this.folder = folder;
        this.version = version;
        this.state = stateOf(folder, version);
        this.log = Suppliers.memoize(() -> new CommitLog(folder, state, contents.get().log()));
    }

    /**
     * The latest version. A branch has none.
     */
    public static Optional<Archive> open(Table table)
    {
        Table folder = folderOf(table);
        return table.isMainBranch() ? folder.snapshots().latest().map(version -> new Archive(table, folder, version)) : Optional.empty();
    }

    public static ArchiveState stateOf(Table folder, Snapshot version)
    {
        return Storage.decode(folder.snapshots().path(version.id()), () -> ArchiveState.of(version.properties()));
    }

    public static Table folderOf(Table table)
    {
        return new Table(table.storage(), new TableName(table.name().database(), table.name().table() + "$" + FOLDER), table.location() + "/" + FOLDER);
    }

    /**
     * Whether the table's own data files lie where an archive would.
     */
    public static boolean isFolderTaken(Options options)
    {
        return (OptionKeys.DATA_FILE_PATH_DIRECTORY.get(options).orElse("") + "/").startsWith(FOLDER + "/");
    }

    /**
     * How long the table's history is to be kept; empty if it is not being recorded. A branch inherits the option, to no effect.
     */
    public static Optional<Duration> retention(Table table, TableSchema schema)
    {
        return OptionKeys.HISTORY_RETENTION.get(schema).filter(_ -> table.isMainBranch());
    }

    /**
     * Whether the retention is written like {@code 13 m}. That is minutes, but may have been meant as months.
     */
    public static boolean mayMeanMonths(Options options)
    {
        return options.get(OptionKeys.HISTORY_RETENTION.key()).filter(text -> text.matches("(?i)[\\d\\s]+m\\s*")).isPresent();
    }

    /**
     * Whether a table's archive is still in this version, or still absent.
     */
    public static boolean isCurrent(Table table, Optional<Archive> archive)
    {
        return open(table).map(Archive::version).equals(archive.map(Archive::version));
    }

    public Table table()
    {
        return table;
    }

    public Table folder()
    {
        return folder;
    }

    public Snapshot version()
    {
        return version;
    }

    public ArchiveState state()
    {
        return state;
    }

    public CommitLog log()
    {
        return log.get();
    }

    /**
     * The periods of each bucket, oldest first.
     */
    public Map<BucketId, List<Period>> periods()
    {
        return contents.get().periods();
    }

    /**
     * The oldest step that can be read. Retention may have left a gap at the start.
     */
    public Optional<Step> firstKnown()
    {
        return LongStream.rangeClosed(state.first(), state.last()).filter(step -> !state.gaps().contains(step)).mapToObj(log()::step).findFirst();
    }

    public List<ArchiveFile> allFiles()
    {
        return Stream.concat(contents.get().log().stream(), periods().values().stream().flatMap(List::stream).flatMap(period -> period.files().stream()))
                .toList();
    }

    /**
     * The step that a state of the table is, if it is in this archive. Of several, such as before and after a rollback, it is the last.
     */
    public OptionalLong stepOf(Snapshot snapshot, TableSchema schema)
    {
        Optional<ArchiveMark> mark = ArchiveMark.of(snapshot);
        if (mark.isPresent()) {
            return mark.stream().filter(found -> found.archiveId().equals(state.id())).mapToLong(ArchiveMark::step).filter(step -> step >= state.first()).max();
        }
        if (StateCopy.isCopy(snapshot)) {
            return StateCopy.of(snapshot).stream()
                    .filter(copy -> copy.archiveId().equals(state.id()) && copy.step() >= state.first())
                    .mapToLong(StateCopy::step)
                    .max();
        }
        return log().stepsOf(snapshot.id()).stream()
                .filter(step -> step.snapshot().isSameCommit(snapshot) && step.schema().id() == schema.id())
                .mapToLong(Step::number)
                .max();
    }

    private Contents readContents()
    {
        return table.storage().cache().get(folder.manifests().path(version.deltaManifestList().fileName()) + "#contents", () -> {
            Map<Boolean, List<ArchiveFile>> files = folder.manifests().liveFiles(version).stream()
                    .map(entry -> new ArchiveFile(entry.bucket(), entry.file()))
                    .collect(Collectors.partitioningBy(file -> file.file().schemaId() == ArchiveSchemas.LOG));
            Map<BucketId, List<ArchiveFile>> buckets = files.getOrDefault(false, List.of()).stream()
                    .collect(groupingBy(ArchiveFile::bucket, LinkedHashMap::new, Collectors.toList()));
            return new Contents(
                    files.getOrDefault(true, List.of()).stream().sorted(comparingLong(CommitLog::firstStep)).toList(),
                    buckets.entrySet().stream().collect(toImmutableMap(Map.Entry::getKey, own -> Period.of(own.getKey(), own.getValue(), state))),
                    files.values().stream().flatMap(List::stream).mapToLong(file -> 768 + 3L * file.file().valueStats().minValues().sizeInBytes()).sum());
        }, Contents::retainedBytes);
    }

    private record Contents(List<ArchiveFile> log, Map<BucketId, List<Period>> periods, long retainedBytes) {}
}
