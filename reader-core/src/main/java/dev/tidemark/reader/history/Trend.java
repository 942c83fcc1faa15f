package dev.tidemark.reader.history;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.PageChain;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.plan.PlanOptions;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;
import it.unimi.dsi.fastutil.longs.LongList;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static io.trino.spi.StandardErrorCode.INVALID_ARGUMENTS;

/**
 * A table's rows at each of many instants, in the columns of a pinned state. At each, they are the rows that {@link Version.AtInstant} gives.
 * <p>
 * Each stored version is read once, and is repeated for the instants at which it held:
 * <pre>
 * version                        13:00   14:00   15:00
 * 7  due 27   12:40 to 14:20       x       x
 * 7  due 30   14:20, open                          x
 * 8  due 28   13:10 to 13:50
 * </pre>
 * An instant is answered by the archive alone, or by the table's own files alone. So no key is followed from one bucket, period or era to the next.
 */
@Internal
public final class Trend
{
    /**
     * The instant, in the zone of its {@link Boundaries}.
     */
    public static final Field AS_OF = new Field(-30, "_as_of", DataType.of(TypeKind.TIMESTAMP_LTZ, 3));

    // The instants that are planned together. A year has eight times as many minutes.
    private static final int WINDOW = 1 << 16;

    private final TableState last;
    private final long end;
    private final boolean followsLatest;

    /**
     * @param last its schema gives the columns
     * @param end no instant is later. All commits up to this time are in the state.
     * @param followsLatest whether the state is simply the latest, so that a later one will do if it expires
     */
    public Trend(TableState last, Instant end, boolean followsLatest)
    {
        checkSupported(last);
        this.last = last;
        this.end = end.toEpochMilli();
        this.followsLatest = followsLatest;
    }

    public static void checkSupported(TableState state)
    {
        HistoryRead.checkSupported(state);
    }

    /**
     * The columns of a table whose types are supported, then {@link #AS_OF}.
     */
    public static List<Field> columns(TableSchema schema)
    {
        return ImmutableList.<Field>builder().addAll(ReadSupport.readableColumns(schema)).add(AS_OF).build();
    }

    /**
     * The tasks, in stages that are planned as they are asked for. Without a filter on the time, the first stage is an ordinary scan of the last
     * instant, so that a preview need not wait for the others. An instant that is asked for and not kept is refused before the first task.
     *
     * @param filter by field id. Its part on {@link #AS_OF} narrows the instants without asking for any. The caller must apply the other parts again.
     */
    public Iterator<Iterator<TrendTask>> plan(AskedInstants asked, TupleDomain<Integer> filter, PlanOptions options)
    {
        if (last.snapshot().isEmpty() || filter.isNone()) {
            return Collections.emptyIterator();
        }
        checkIsPast(asked);
        return new Stages(asked, filter, options);
    }

    /**
     * @param columns some of the table's, which {@link #AS_OF} follows in the pages
     */
    public PageChain read(SplitReader reader, TrendTask task, ZoneId zone, List<Field> columns, TupleDomain<Integer> filter, AggregatedMemoryContext memory)
    {
        return new PageChain(task.state().on(last.table()), Iterators.singletonIterator(task), _ ->
                new TrendPages(task, zone, new TrendSources(last, task, columns, filter, memory).open(reader), memory));
    }

    // A range may reach into the future, as "today" does, but must not lie there
    private void checkIsPast(AskedInstants asked)
    {
        for (AskedInstants range : asked.closedRanges()) {
            range.first(Long.MIN_VALUE, Long.MAX_VALUE).stream().filter(first -> first > end).forEach(first -> {
                String reason = followsLatest ? "is not in the past" : "is later than the state to which the session is pinned";
                throw error(INVALID_ARGUMENTS, "Cannot read table %s as of %s: that time %s", last.table(), Instant.ofEpochMilli(first), reason);
            });
        }
    }

    /**
     * @param from the instants before this have been planned
     */
    private void checkIsKept(AskedInstants asked, CoveredSteps steps, long from)
    {
        long start = steps.timeOf(steps.first());
        if (steps.step(steps.first()).isFirstCommit()) {
            // The table had no rows before. Only a range that lies wholly there is a mistake.
            long created = Math.min(start, steps.step(steps.first()).schema().timeMillis());
            for (AskedInstants range : Iterables.concat(List.of(asked), asked.closedRanges())) {
                if (from == Long.MIN_VALUE && range.hasEnd() && range.first(created, end + 1).isEmpty()) {
                    firstBefore(range, created).ifPresent(instant -> {
                        throw new Timeline(last.table()).beforeFirstCommit(Instant.ofEpochMilli(instant));
                    });
                }
            }
        }
        else if (asked.hasStart() || (from == Long.MIN_VALUE && asked.hasEnd() && asked.first(start, end + 1).isEmpty())) {
            (from == Long.MIN_VALUE ? firstBefore(asked, start) : asked.first(from, start)).ifPresent(instant ->
                    refuse(instant, "its history starts at %s, since %s".formatted(Instant.ofEpochMilli(start), steps.whyNotEarlier())));
        }
        for (long gap : asked.hasStart() ? steps.gaps() : List.<Long>of()) {
            asked.first(steps.timeOf(gap), Math.min(steps.timeOf(gap + 1), end + 1)).ifPresent(instant ->
                    refuse(instant, "its history has a gap from %s until %s. Leave that span out of the filter"
                            .formatted(Instant.ofEpochMilli(steps.timeOf(gap)), Instant.ofEpochMilli(steps.timeOf(gap + 1)))));
        }
    }

    // Without a start there is no first one, and the last will do
    private static OptionalLong firstBefore(AskedInstants asked, long until)
    {
        return asked.hasStart()
                ? asked.first(Long.MIN_VALUE, until)
                : OptionalLong.of(asked.boundaries().atOrBefore(Math.min(until, asked.ranges().span().upperEndpoint()) - 1));
    }

    private void refuse(long instant, String reason)
    {
        throw error(PAIMON_VERSION_NOT_FOUND, "The filter asks for table %s as of %s, but %s", last.table(), Instant.ofEpochMilli(instant), reason);
    }

    private final class Stages
            extends AbstractIterator<Iterator<TrendTask>>
    {
        private final AskedInstants asked;
        private final AskedInstants wanted;
        private final TrendPlanner planner;
        private final Replanning replanning = new Replanning(last, followsLatest, CoveredSteps.Reach.ACROSS_GAPS);
        private boolean previews;
        // The instants that are left to plan
        private long from = Long.MIN_VALUE;
        private long until = end + 1;

        Stages(AskedInstants asked, TupleDomain<Integer> filter, PlanOptions options)
        {
            this.asked = asked;
            this.wanted = asked.within(filter.getDomain(AS_OF.id(), AS_OF.type().storedType()));
            this.planner = new TrendPlanner(last, filter, options);
            this.previews = !wanted.hasStart() && !wanted.hasEnd();
        }

        @Override
        protected @Nullable Iterator<TrendTask> computeNext()
        {
            if (previews) {
                previews = false;
                long newest = wanted.boundaries().atOrBefore(end);
                Optional<TableState> state = wanted.first(newest, until).isPresent() ? stateInTheseColumns(newest) : Optional.empty();
                if (state.isPresent()) {
                    until = newest;
                    return planner.scan(state.get(), List.of(newest));
                }
            }
            return from >= until ? endOfData() : replanning.plan(!asked.hasStart(), (_, steps) -> nextWindow(steps));
        }

        private Iterator<TrendTask> nextWindow(CoveredSteps steps)
        {
            checkIsKept(asked, steps, from);
            LongList instants = wanted.list(Math.max(from, steps.timeOf(steps.first())), until, WINDOW);
            List<TrendTask> tasks = planner.plan(steps, instants);
            from = instants.size() < WINDOW ? until : instants.getLong(WINDOW - 1) + 1;
            return tasks.iterator();
        }

        private Optional<TableState> stateInTheseColumns(long instant)
        {
            try {
                // Whether an expired snapshot can be rebuilt shows only as it is planned, too late to pass over it
                return TableState.findAt(last.table(), Instant.ofEpochMilli(instant))
                        .filter(state -> state.replay().isEmpty() && state.schema().equals(last.schema()));
            }
            catch (TrinoException e) {
                if (e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode())) {
                    return Optional.empty();
                }
                throw e;
            }
        }
    }
}
