package dev.tidemark.reader.history;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveMark;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.plan.ArchivePlanner;
import dev.tidemark.reader.plan.LazySplits;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Stretch;
import dev.tidemark.reader.plan.Stretches;
import io.trino.spi.predicate.TupleDomain;
import it.unimi.dsi.fastutil.longs.LongList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Turns instants into {@link TrendTask}s. It cuts them by the archive's periods, and by the eras of the steps that are not archived.
 */
final class TrendPlanner
{
    // A task names its instants, so this bounds its size
    private static final int MAX_INSTANTS = 2048;
    // A task is cut by time if it would give more rows than this, but not so finely that reading its files again would matter
    private static final long ROWS_PER_TASK = 16 << 20;
    private static final int MIN_INSTANTS = 64;
    // Following keys from step to step costs more than this many ordinary scans
    private static final int MAX_SCANS = 2;

    private final TableState last;
    private final TupleDomain<Integer> filter;
    private final TupleDomain<Integer> keyFilter;
    private final PlanOptions options;

    TrendPlanner(TableState last, TupleDomain<Integer> filter, PlanOptions options)
    {
        this.last = last;
        this.filter = filter;
        this.keyFilter = HistoryRead.keyFilter(last.schema(), filter);
        this.options = options;
    }

    /**
     * The part of a filter that an ordinary scan under some schema can use. Only the key's columns are sure to have kept their types.
     */
    static TupleDomain<Integer> scanFilter(TableSchema columns, TableSchema schema, TupleDomain<Integer> filter)
    {
        return filter.filter((id, _) -> schema.fieldById(id).map(Field::type).filter(type -> columns.fieldById(id).map(Field::type).equals(Optional.of(type)))
                .isPresent());
    }

    /**
     * @param instants ascending, and not before the first step. Those in a gap are left out.
     */
    List<TrendTask> plan(CoveredSteps steps, LongList instants)
    {
        Set<Long> gaps = Set.copyOf(steps.gaps());
        ImmutableList.Builder<Long> known = ImmutableList.builder();
        ImmutableList.Builder<Long> numbers = ImmutableList.builder();
        for (long instant : instants) {
            long step = steps.lastAt(instant);
            if (!gaps.contains(step)) {
                known.add(instant);
                numbers.add(step);
            }
        }
        Moments moments = new Moments(known.build(), numbers.build());
        List<TrendTask> tasks = new ArrayList<>();
        addArchived(tasks, steps, moments.between(steps.first(), steps.lastArchived() + 1));
        for (List<Step> era : steps.unarchivedEras(steps.lastArchived() + 1, steps.last())) {
            moments.between(era.getFirst().number(), era.getLast().number() + 1).slices(MAX_INSTANTS).forEach(slice -> addUnarchived(tasks, steps, slice));
        }
        return tasks;
    }

    /**
     * @param instants at each of which the table was in this state
     */
    Iterator<TrendTask> scan(TableState state, List<Long> instants)
    {
        List<Long> sameStep = ImmutableList.copyOf(Collections.nCopies(instants.size(), 0L));
        return Iterators.transform(
                new LazySplits(state, scanFilter(last.schema(), state.schema(), filter), options),
                split -> new TrendTask(state.pinned(), new TrendTask.OneState(split), instants, sameStep));
    }

    private void addArchived(List<TrendTask> tasks, CoveredSteps steps, Moments moments)
    {
        if (moments.isEmpty()) {
            return;
        }
        Archive archive = steps.archive().orElseThrow();
        ArchiveMark mark = new ArchiveMark(archive.state().id(), moments.firstStep(), ArchiveMark.Source.ARCHIVE);
        TableState.Pinned state = new TableState(last.table(), last.schema(), Optional.of(mark.on(steps.step(mark.step()).snapshot()))).pinned();
        for (Period period : new ArchivePlanner(archive, last.schema(), keyFilter).periods(moments.firstStep(), moments.lastStep())) {
            Moments own = moments.between(period.start(), period.end());
            for (List<ArchiveFile> files : own.isEmpty() ? List.<List<ArchiveFile>>of() : ArchivePlanner.readTogether(last.schema(), period)) {
                long rows = Math.max(1, files.stream().mapToLong(file -> file.file().rowCount()).sum());
                long from = files.stream().mapToLong(ArchiveFile::leastFrom).min().orElseThrow();
                long to = files.stream().mapToLong(ArchiveFile::greatestTo).max().orElseThrow();
                for (Moments slice : own.between(from, to).slices(Math.clamp(ROWS_PER_TASK / rows, MIN_INSTANTS, MAX_INSTANTS))) {
                    tasks.add(new TrendTask(state, new TrendTask.Archived(files), slice.instants(), slice.steps()));
                }
            }
        }
    }

    private void addUnarchived(List<TrendTask> tasks, CoveredSteps steps, Moments moments)
    {
        Table table = last.table();
        List<Step> wanted = moments.steps().stream().distinct().map(steps::step).toList();
        if (wanted.size() <= MAX_SCANS && wanted.stream().noneMatch(Step::rebuilt)) {
            for (Step step : wanted) {
                TableState state = new TableState(table, ReadSupport.checked(table, step.schema()), Optional.of(step.snapshot()));
                scan(state, moments.between(step.number(), step.number() + 1).instants()).forEachRemaining(tasks::add);
            }
            return;
        }
        TableSchema schema = ReadSupport.checked(table, wanted.getLast().schema());
        TableState.Pinned state = new TableState(table, schema, Optional.of(wanted.getFirst().snapshot())).pinned();
        for (Stretch stretch : Stretches.of(table, schema, steps.unarchivedEras(moments.firstStep(), moments.lastStep()).getFirst(), keyFilter)) {
            if (!stretch.lives().isEmpty()) {
                tasks.add(new TrendTask(state, new TrendTask.Unarchived(stretch), moments.instants(), moments.steps()));
            }
        }
    }

    /**
     * Ascending instants, and the step in force at each.
     */
    private record Moments(List<Long> instants, List<Long> steps)
    {
        boolean isEmpty()
        {
            return steps.isEmpty();
        }

        long firstStep()
        {
            return steps.getFirst();
        }

        long lastStep()
        {
            return steps.getLast();
        }

        Moments between(long fromStep, long untilStep)
        {
            int from = countBefore(fromStep);
            int until = Math.max(from, countBefore(untilStep));
            return new Moments(instants.subList(from, until), steps.subList(from, until));
        }

        List<Moments> slices(int size)
        {
            return Streams.zip(Lists.partition(instants, size).stream(), Lists.partition(steps, size).stream(), Moments::new).toList();
        }

        // No element compares as equal, so the search ends where the step would be inserted
        private int countBefore(long step)
        {
            return -Collections.binarySearch(Lists.transform(steps, own -> own < step ? -1 : 1), 0) - 1;
        }
    }
}
