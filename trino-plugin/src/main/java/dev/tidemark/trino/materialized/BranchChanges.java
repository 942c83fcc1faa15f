package dev.tidemark.trino.materialized;

import dev.tidemark.format.Table;
import dev.tidemark.format.erasure.KeyErasure;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.manifest.ManifestFile;
import dev.tidemark.format.manifest.ManifestList;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.UpkeepChain;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.Step;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Finds the first change to the rows of a branch since a refresh read it.
 * <p>
 * The invariant: it reports none only with proof. Every schema since must show the same rows, the commit that was read must be an ancestor of
 * today's, and every commit between must be quiet. Ids alone prove nothing, since a rollback gives them out again.
 * <p>
 * Say the refresh read snapshot 5, and 6 and 7 are compactions. While 5 exists, its name shows that it is still the same commit. Once it has expired,
 * the history archive may have it. If not, and 6 is the earliest, the files that 6 started from must be those of 5. If only 7 is left,
 * it must have the {@link UpkeepChain#originOf origin} of 5.
 */
final class BranchChanges
{
    private final SourceBranch read;
    private final TableState now;
    private final Table table;
    private final Instant unknown;
    private final boolean readOptimized;

    /**
     * @param unknown the time to give for a change whose own is not known
     */
    BranchChanges(SourceBranch read, TableState now, boolean readOptimized, Instant unknown)
    {
        this.read = read;
        this.now = now;
        this.table = now.table();
        this.readOptimized = readOptimized;
        this.unknown = unknown;
    }

    /**
     * @param affectedByNewColumn whether the view's queries would read a column of this name, were it added
     */
    Optional<Instant> first(Predicate<String> affectedByNewColumn)
    {
        boolean sameTable = table.branch().equals(read.branch())
                && now.schema().id() >= read.schemaId()
                && table.schemas().get(read.schemaId()).timeMillis() == read.schemaMillis();
        if (!sameTable) {
            return Optional.of(unknown);
        }
        return Stream.concat(firstAlteration(affectedByNewColumn).stream(), firstDataCommit().stream()).min(Comparator.naturalOrder());
    }

    private Optional<Instant> firstAlteration(Predicate<String> affectedByNewColumn)
    {
        TableSchema before = table.schemas().get(read.schemaId());
        List<Integer> ids = before.fields().stream().map(Field::id).toList();
        Predicate<TableSchema> answersAlike = after -> !table.schemas().isReplacement(after.id())
                && after.fields().stream().map(Field::id).filter(ids::contains).toList().equals(ids)
                && after.fields().stream().allMatch(field -> before.fieldById(field.id())
                .map(earlier -> earlier.name().equals(field.name()))
                .orElseGet(() -> !affectedByNewColumn.test(field.name())))
                && RebuildRules.showSameRows(before, after);
        return LongStream.rangeClosed(read.schemaId() + 1, now.schema().id())
                .mapToObj(table.schemas()::get)
                .filter(answersAlike.negate())
                .findFirst()
                .map(schema -> Instant.ofEpochMilli(schema.timeMillis()));
    }

    private Optional<Instant> firstDataCommit()
    {
        if (now.snapshot().map(read::isAt).orElse(read.snapshotId() == 0)) {
            return Optional.empty();
        }
        if (latestId() <= read.snapshotId()) {
            return Optional.of(unknown);
        }
        Optional<Snapshot> kept = table.snapshots().find(read.snapshotId());
        if (kept.isPresent()) {
            return read.isAt(kept.get()) ? firstAfter(kept.get()) : Optional.of(unknown);
        }
        Optional<Instant> bySnapshots = afterExpiry();
        return bySnapshots.equals(Optional.of(unknown)) ? Archive.open(table).map(this::inArchive).orElse(bySnapshots) : bySnapshots;
    }

    private Optional<Instant> firstAfter(Snapshot start)
    {
        Snapshot previous = start;
        while (previous.id() < latestId()) {
            Cancellation.check();
            Snapshot commit = table.snapshots().get(previous.id() + 1);
            if (!isQuiet(commit, previous.indexManifest())) {
                return Optional.of(commit.time());
            }
            previous = commit;
        }
        return now.snapshot().filter(previous::isSameCommit).isPresent() ? Optional.empty() : Optional.of(unknown);
    }

    private Optional<Instant> afterExpiry()
    {
        Snapshot earliest = table.snapshots().earliest().orElse(null);
        if (earliest == null || earliest.id() <= read.snapshotId()) {
            return Optional.of(unknown);
        }
        boolean sameOrigin = read.origin().equals(Optional.of(UpkeepChain.originOf(earliest)));
        if (sameOrigin && compactsQuietly() && summary(earliest.baseManifestList(), earliest.deltaManifestList()).hidden() == 0) {
            return firstAfter(earliest);
        }
        if (summary(earliest.baseManifestList()).digest() != read.files().digest() || !startsWithSameDeletions(earliest)) {
            return Optional.of(unknown);
        }
        if (isQuiet(earliest, read.indexManifest())) {
            return firstAfter(earliest);
        }
        return Optional.of(earliest.id() == read.snapshotId() + 1 ? earliest.time() : unknown);
    }

    // A snapshot has only the deletion vectors that follow it. A compaction may have applied some that were added unseen, and left none.
    private boolean startsWithSameDeletions(Snapshot commit)
    {
        return !OptionKeys.DELETION_VECTORS_ENABLED.get(now.schema())
                || read.snapshotId() == 0
                || (commit.indexManifest().equals(read.indexManifest()) && (read.indexManifest().isPresent() || keepsFiles(commit)));
    }

    private Optional<Instant> inArchive(Archive archive)
    {
        Step last = archive.log().stepsOf(read.snapshotId()).stream().filter(step -> read.isAt(step.snapshot())).reduce((_, later) -> later).orElse(null);
        if (last == null) {
            return Optional.of(unknown);
        }
        while (last.number() < archive.state().last() && last.snapshot().id() < latestId()) {
            Cancellation.check();
            last = archive.log().step(last.number() + 1);
            CommitKind kind = last.snapshot().commitKind();
            boolean quiet = switch (last.event()) {
                case COMMIT -> kind == CommitKind.ANALYZE || (kind == CommitKind.COMPACT && compactsQuietly());
                case ALTER -> true;
                case ROLLBACK, GAP, RESUME -> false;
            };
            if (!quiet) {
                return Optional.of(last.isGap() ? unknown : last.time());
            }
        }
        return table.snapshots().find(last.snapshot().id()).filter(last.snapshot()::isSameCommit).map(this::firstAfter).orElse(Optional.of(unknown));
    }

    private boolean isQuiet(Snapshot commit, Optional<String> indexesBefore)
    {
        return switch (commit.commitKind()) {
            case ANALYZE -> true;
            // Flink commits at checkpoints that have no data
            case APPEND -> commit.indexManifest().equals(indexesBefore) && keepsFiles(commit);
            case COMPACT -> !KeyErasure.hasMade(commit) && !mayDropColumns(commit) && isQuietCompaction(commit);
            case OVERWRITE -> false;
        };
    }

    private boolean isQuietCompaction(Snapshot commit)
    {
        if (compactsQuietly() || keepsFiles(commit)) {
            return true;
        }
        List<ManifestFile> delta = table.manifests().list(commit.deltaManifestList());
        // A full compaction merges a key's records all at once, just as a reader does
        return showsWholeMerge() && table.manifests().entries(delta).allMatch(entry -> !entry.adds() || entry.file().level() == now.schema().topLevel());
    }

    // A writer that started before an ALTER leaves out the columns that it does not know
    private boolean mayDropColumns(Snapshot compaction)
    {
        if (read.schemaId() == 0) {
            return false;
        }
        List<ManifestEntry> entries = table.manifests().entries(compaction.deltaManifestList());
        Set<String> removed = entries.stream().filter(entry -> !entry.adds()).map(entry -> entry.file().fileName()).collect(toImmutableSet());
        int newest = entries.stream().filter(entry -> !entry.adds()).mapToInt(this::highestFieldId).max().orElse(0);
        return entries.stream().anyMatch(entry -> !removed.contains(entry.file().fileName()) && highestFieldId(entry) < newest);
    }

    private int highestFieldId(ManifestEntry entry)
    {
        return table.schemas().get(entry.file().schemaId()).highestFieldId();
    }

    // Whether no compaction of the files that were read can change a row
    private boolean compactsQuietly()
    {
        TableSchema schema = now.schema();
        boolean mayRetract = read.files().retracting() != 0;
        return !schema.hasPrimaryKey() || (showsWholeMerge() && (schema.hidesLevelZero() || RebuildRules.isRegroupable(schema, mayRetract)));
    }

    private boolean showsWholeMerge()
    {
        return !readOptimized && read.files().hidden() == 0 && !OptionKeys.RECORD_LEVEL_EXPIRE_TIME.isSet(now.schema().options());
    }

    private boolean keepsFiles(Snapshot commit)
    {
        return table.manifests().list(commit.deltaManifestList()).stream().allMatch(manifest -> manifest.addedFiles() + manifest.deletedFiles() == 0);
    }

    private LiveFileSummary summary(ManifestList... lists)
    {
        return LiveFileSummary.of(now, Stream.of(lists).flatMap(list -> table.manifests().list(list).stream()).toList());
    }

    private long latestId()
    {
        return now.snapshot().map(Snapshot::id).orElse(0L);
    }
}
