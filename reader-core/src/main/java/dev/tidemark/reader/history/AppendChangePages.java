package dev.tidemark.reader.history;

import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Validity;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The changes of one partition of an append table. The steps that are not archived come first, the newest of them first. So if the oldest expire
 * meanwhile, what is left to read is either in the archive or just no longer known, and the result has no hole.
 */
final class AppendChangePages
        implements PageStream
{
    private final Table table;
    private final HistoryRead read;
    private final Predicate<BucketId> scope;
    private final List<Field> columns;
    private final int[] values;
    private final ChangeRows output;
    private final AggregatedMemoryContext memory;
    private @Nullable HistoryPlan plan;
    // By the last step that they have
    private NavigableMap<Long, RowMoves> moves = new TreeMap<>();
    private @Nullable PageStream current;
    private boolean currentIsPartlyOut;
    private long bytesRead;

    AppendChangePages(TableState state, HistoryRead read, Predicate<BucketId> scope, ChangeRows output, AggregatedMemoryContext memory)
    {
        this.table = state.table();
        this.read = read;
        this.scope = scope;
        this.columns = ReadSupport.readableColumns(state.schema());
        this.values = IntStream.range(2, columns.size() + 2).toArray();
        this.output = output;
        this.memory = memory;
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        if (plan == null) {
            plan = read.plan();
            moves = moves(plan, plan.last());
        }
        if (moves.isEmpty()) {
            return null;
        }
        try {
            current = current == null ? moves.lastEntry().getValue().changes(false) : current;
            SourcePage page = current.nextPage();
            if (page == null) {
                close();
                moves.pollLastEntry();
            }
            else {
                add(plan, page);
            }
        }
        catch (TrinoException e) {
            if (currentIsPartlyOut) {
                throw e;
            }
            close();
            HistoryPlan failed = plan;
            read.replan(failed, e);
            plan = read.plan();
            moves = moves(plan, sameStep(failed.steps(), moves.lastKey(), plan.steps()));
        }
        return output.flush();
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(bytesRead + (current == null ? 0 : current.statistics().bytesRead()), 0, 0, 0);
    }

    @Override
    public void close()
    {
        bytesRead = statistics().bytesRead();
        currentIsPartlyOut = false;
        try (PageStream _ = current) {
            current = null;
        }
    }

    // Without an archive, steps are numbered from the oldest that is left
    private static long sameStep(CoveredSteps earlier, long step, CoveredSteps later)
    {
        if (earlier.archive().isPresent()) {
            return step;
        }
        LongSummaryStatistics found = later.stepsOfSnapshots(earlier.snapshotIdOf(step), earlier.snapshotIdOf(step));
        return found.getCount() == 0 ? 0 : LongStream.rangeClosed(found.getMin(), found.getMax())
                                           .filter(number -> later.step(number).schema().id() <= earlier.step(step).schema().id())
                                           .max()
                                           .orElse(0);
    }

    private void add(HistoryPlan of, SourcePage page)
    {
        Page rows = page.getColumns(values);
        long[] steps = Validity.steps(page.getBlock(1));
        for (int row = 0; row < rows.getPositionCount(); row++) {
            output.add(of, steps[row], RowMoves.isInsert(page.getBlock(0), row), rows, row);
            currentIsPartlyOut = true;
        }
    }

    private NavigableMap<Long, RowMoves> moves(HistoryPlan of, long upTo)
    {
        NavigableMap<Long, RowMoves> all = new TreeMap<>();
        List<BucketId> buckets = of.buckets().stream().filter(scope).toList();
        buckets.forEach(bucket -> of.erasOf(bucket).forEach(era ->
                RowMoves.add(all, table, era, era.baseRows() == MergedVersions.BaseRows.ALL, columns, memory)));
        NavigableMap<Long, RowMoves> wanted = new TreeMap<>(all.subMap(of.base(), false, Math.max(of.base(), upTo), true));
        long lastArchived = of.steps().lastArchived();
        for (Period period : buckets.stream().flatMap(bucket -> of.periodsOf(bucket).stream()).toList()) {
            Table folder = of.steps().archive().orElseThrow().folder();
            long last = Math.min(upTo, lastArchived);
            wanted.computeIfAbsent(last, _ -> new RowMoves(columns, memory)).add(folder, period, of.base(), last);
            // If its era ends at a step that is not archived, its rows leave then. A stretch of that era, if there is one, has said so already.
            if (period.end() > lastArchived && period.end() <= upTo && of.erasOf(period.bucket()).stream().noneMatch(era -> era.end() == period.end())) {
                wanted.computeIfAbsent(period.end(), _ -> new RowMoves(columns, memory)).add(folder, period, period.end() - 1, period.end());
            }
        }
        return wanted;
    }
}
