package dev.tidemark.reader.plan;

import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.schema.BucketMode;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.archive.Step;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.comparingLong;

/**
 * Tells the compactions that provably changed no row, so that their rows need not be compared. Many do change rows: they show hidden files, drop a
 * delete that an older record had lost to, or group the records of a function that is not associative.
 */
final class QuietCompactions
{
    private final TableSchema schema;
    private final boolean possible;
    private final boolean quietWithoutRetractions;
    private final boolean quietWithRetractions;

    QuietCompactions(TableSchema schema)
    {
        MergeOptions merge = MergeOptions.of(schema);
        this.schema = schema;
        this.possible = !merge.deletionVectors()
                && !merge.snapshotOrdering()
                && (!merge.lookup() || (merge.engine() == MergeEngine.DEDUPLICATE && merge.sequenceFields().isEmpty()))
                && schema.bucketMode() != BucketMode.POSTPONE
                && !OptionKeys.RECORD_LEVEL_EXPIRE_TIME.isSet(schema.options());
        this.quietWithoutRetractions = RebuildRules.isRegroupable(schema, false);
        this.quietWithRetractions = RebuildRules.isRegroupable(schema, true) && !merge.ignoreDelete();
    }

    /**
     * @param staying the other files of the bucket
     */
    boolean isQuiet(Step step, List<SplitFile> removed, List<SplitFile> added, Collection<SplitFile> staying)
    {
        if (step.snapshot().commitKind() != CommitKind.COMPACT || removed.isEmpty() || added.isEmpty()) {
            return false;
        }
        // A writer that started before an ALTER drops the columns that it does not know
        Set<String> moved = removed.stream().map(SplitFile::path).collect(toImmutableSet());
        if (!added.stream().allMatch(file -> file.deletions().isEmpty() && (moved.contains(file.path()) || file.file().schemaId() == step.schema().id()))) {
            return false;
        }
        if (!schema.hasPrimaryKey()) {
            return removed.stream().allMatch(file -> file.deletions().stream().allMatch(vector -> vector.cardinality().isPresent()))
                    && liveRows(removed) == liveRows(added);
        }
        boolean mayRetract = Stream.concat(removed.stream(), staying.stream()).anyMatch(file -> file.file().mayHoldRetractions());
        return groupsFreely(mayRetract) && takesNeighbours(removed, staying);
    }

    /**
     * Whether neighbouring runs of a table with a primary key give the same rows compacted as apart.
     */
    boolean groupsFreely(boolean mayRetract)
    {
        return schema.hasPrimaryKey() && possible && (mayRetract ? quietWithRetractions : quietWithoutRetractions);
    }

    private static long liveRows(List<SplitFile> files)
    {
        return files.stream().mapToLong(file -> file.file().rowCount() - file.deletions().map(vector -> vector.cardinality().orElse(0)).orElse(0L)).sum();
    }

    // Whether the runs of the bucket are in one order by their sequence numbers and by their levels, and no run lies between those that were compacted
    private static boolean takesNeighbours(List<SplitFile> removed, Collection<SplitFile> staying)
    {
        Map<Object, Run> byName = new HashMap<>();
        removed.forEach(file -> byName.merge(runOf(file), Run.of(file.file(), true), Run::plus));
        staying.forEach(file -> byName.merge(runOf(file), Run.of(file.file(), false), Run::plus));
        List<Run> runs = byName.values().stream().sorted(comparingLong(Run::least)).toList();
        int groups = runs.getFirst().compacted() ? 1 : 0;
        for (int index = 1; index < runs.size(); index++) {
            Run older = runs.get(index - 1);
            Run run = runs.get(index);
            boolean startsGroup = run.compacted() && !older.compacted();
            if (run.least() <= older.greatest() || run.level() > older.level() || (startsGroup && older.level() == 0)) {
                return false;
            }
            groups += startsGroup ? 1 : 0;
        }
        return groups == 1;
    }

    private static Object runOf(SplitFile file)
    {
        return file.file().level() == 0 ? file.path() : file.file().level();
    }

    private record Run(int level, long least, long greatest, boolean compacted)
    {
        static Run of(DataFile file, boolean compacted)
        {
            return new Run(file.level(), file.minSequenceNumber(), file.maxSequenceNumber(), compacted);
        }

        Run plus(Run other)
        {
            return new Run(level, Math.min(least, other.least), Math.max(greatest, other.greatest), compacted || other.compacted);
        }
    }
}
