package dev.tidemark.reader.history;

import com.google.common.collect.Sets;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.plan.ArchivePlanner;
import dev.tidemark.reader.plan.Stretch;
import dev.tidemark.reader.plan.Stretches;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Where the rows of a range of steps are: in periods of the archive, and in stretches of the table's own files.
 *
 * @param base the step before the first change that is wanted. It is one before the first step if the rows of that are changes too.
 */
record HistoryPlan(CoveredSteps steps, long base, long last, Map<BucketId, List<Period>> periods, Map<BucketId, List<Era>> eras)
{
    /**
     * A bucket's own files during one era.
     *
     * @param end the first step of the next era, or {@link Validity#OPEN}
     */
    record Era(TableSchema schema, Stretch stretch, MergedVersions.BaseRows baseRows, long end) {}

    /**
     * @param onlyChanges whether rows that hold throughout the range may be left out
     */
    static HistoryPlan of(TableState state, CoveredSteps steps, long base, long last, TupleDomain<Integer> keyFilter, boolean onlyChanges)
    {
        Table table = state.table();
        long first = Math.max(base, steps.first());
        Map<BucketId, List<Period>> periods = new LinkedHashMap<>();
        Map<BucketId, List<Era>> eras = new LinkedHashMap<>();
        if (keyFilter.isNone() || first > last || (onlyChanges && base == last)) {
            return new HistoryPlan(steps, base, last, periods, eras);
        }
        List<List<Step>> own = last > steps.lastArchived() ? steps.unarchivedEras(first, last) : List.of();
        // The table's own files know when a version began only if it began after the base
        boolean fromArchive = first <= steps.lastArchived() && !(onlyChanges && !own.isEmpty() && own.getFirst().getFirst().number() == base);
        if (fromArchive) {
            long endOfArchivedEra = own.stream().map(era -> era.getFirst().number()).filter(start -> start > steps.lastArchived())
                    .findFirst().orElse(Validity.OPEN);
            ArchivePlanner planner = new ArchivePlanner(steps.archive().orElseThrow(), state.schema(), keyFilter);
            for (Period period : planner.periods(first, Math.min(last, steps.lastArchived()))) {
                Period ended = new Period(period.bucket(), period.start(), Math.min(period.end(), endOfArchivedEra), period.continued(), period.files());
                periods.computeIfAbsent(period.bucket(), _ -> new ArrayList<>()).add(ended);
            }
        }
        for (int index = 0; index < own.size(); index++) {
            List<Step> era = own.get(index);
            long start = era.getFirst().number();
            long end = index + 1 < own.size() ? own.get(index + 1).getFirst().number() : Validity.OPEN;
            MergedVersions.BaseRows baseRows = fromArchive && start == steps.lastArchived()
                    ? MergedVersions.BaseRows.NONE
                    : onlyChanges && start == base && end == Validity.OPEN ? MergedVersions.BaseRows.OF_TOUCHED_KEYS : MergedVersions.BaseRows.ALL;
            TableSchema schema = ReadSupport.checked(table, era.getLast().schema());
            for (Stretch stretch : Stretches.of(table, schema, era, keyFilter)) {
                if (baseRows == MergedVersions.BaseRows.ALL || stretch.hasChanges()) {
                    // The archive has the rows of the base, and the sweep drops a version that repeats the one before
                    Optional<Stretch> written = baseRows == MergedVersions.BaseRows.NONE ? Stretches.withoutBase(schema, stretch) : Optional.empty();
                    eras.computeIfAbsent(stretch.bucket(), _ -> new ArrayList<>())
                            .add(new Era(schema, written.orElse(stretch), written.isPresent() ? MergedVersions.BaseRows.UNREAD : baseRows, end));
                }
            }
        }
        return new HistoryPlan(steps, base, last, periods, eras);
    }

    Set<BucketId> buckets()
    {
        return Sets.union(periods.keySet(), eras.keySet());
    }

    List<Period> periodsOf(BucketId bucket)
    {
        return periods.getOrDefault(bucket, List.of());
    }

    List<Era> erasOf(BucketId bucket)
    {
        return eras.getOrDefault(bucket, List.of());
    }
}
