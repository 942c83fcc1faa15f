package dev.tidemark.reader.history;

import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.history.KeyVersions.Step;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.SourcePage;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.function.Function;

import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.lang.Math.min;
import static java.util.Objects.requireNonNull;

/**
 * Walks through the states of a scope, holding the previous one and the one being read. A row is returned when the step
 * that ends it is reached; after the last step comes an empty state, which returns the current rows.
 * <p>
 * A state is read whole before it is compared. If the two prove too large to hold, the walk starts again for each half of
 * the {@link KeyShare}, and returns nothing until it is back at that step.
 */
final class VersionPages
        implements PageStream
{
    private final RowShape shape;
    private final List<Step> steps;
    private final Function<Step, StateRows> opener;
    private final AggregatedMemoryContext memory;
    private final RowOutput output;

    private final KeyShare.Queue shares = new KeyShare.Queue();
    private @Nullable KeyShare share;
    private State previous;
    private State current;
    private int step;
    private @Nullable StateRows source;
    private int nextCompared;
    private int nextEnded;
    private long bytesRead;

    VersionPages(RowShape shape, List<Step> steps, Function<Step, StateRows> opener, AggregatedMemoryContext memory)
    {
        this.shape = shape;
        this.steps = steps;
        this.opener = opener;
        this.memory = memory;
        this.output = new RowOutput(KeyVersions.LEADING_COLUMNS, shape);
        this.previous = newState();
        this.current = newState();
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        if ((share == null || step > steps.size()) && !startNextShare()) {
            return null;
        }
        KeyShare keys = requireNonNull(share);
        if (source == null && step < steps.size()) {
            source = opener.apply(steps.get(step));
            source.restart(keys);
        }
        Page page = source == null ? null : source.next();
        if (page != null) {
            current.rows().add(page);
            HeldRows larger = previous.rows().retainedBytes() > current.rows().retainedBytes() ? previous.rows() : current.rows();
            if (shares.takeBack(keys, larger, previous.rows().retainedBytes() + current.rows().retainedBytes(), step)) {
                share = null;
            }
            return output.flush();
        }
        if (nextCompared < current.rows().rowCount()) {
            compare();
            return output.flush();
        }
        int row = previous.rows().nextUnclaimed(nextEnded);
        for (; row != HeldRows.NONE && !output.isFull(); row = previous.rows().nextUnclaimed(nextEnded)) {
            end(row);
            nextEnded = row + 1;
        }
        if (row == HeldRows.NONE) {
            advance();
        }
        return output.flush();
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(bytesRead + (source == null ? 0 : source.bytesRead()), 0, 0, 0);
    }

    @Override
    public void close()
    {
        previous.rows().close();
        current.rows().close();
        if (source != null) {
            source.close();
        }
    }

    private boolean startNextShare()
    {
        if (source != null) {
            source.close();
        }
        // Twice, to let go of both states
        advance();
        advance();
        step = 0;
        share = shares.next();
        return share != null;
    }

    private void compare()
    {
        HeldRows held = previous.rows();
        int end = min(current.rows().rowCount(), nextCompared + ColumnFile.MAX_BATCH_ROWS);
        for (; nextCompared < end && !output.isFull(); nextCompared++) {
            Page page = current.rows().page(nextCompared);
            int position = current.rows().position(nextCompared);
            int row = held.claim(page, position);
            boolean unchanged = row != HeldRows.NONE && shape.sameValues(held.page(row), held.position(row), page, position);
            if (row != HeldRows.NONE && !unchanged) {
                end(row);
            }
            current.firstSteps().add(unchanged ? previous.firstSteps().getInt(row) : step);
        }
    }

    private void end(int row)
    {
        if (step < requireNonNull(share).firstStep()) {
            return;
        }
        Step first = steps.get(previous.firstSteps().getInt(row));
        output.add(
                previous.rows().page(row), previous.rows().position(row), first.snapshotId(), time(first), step < steps.size() ? time(steps.get(step)) : null);
    }

    private void advance()
    {
        bytesRead = statistics().bytesRead();
        previous.rows().close();
        previous = current;
        current = newState();
        source = null;
        nextCompared = 0;
        nextEnded = 0;
        step++;
    }

    private State newState()
    {
        return new State(new HeldRows(shape, memory.newLocalMemoryContext(VersionPages.class.getSimpleName())), new IntArrayList());
    }

    private static long time(Step step)
    {
        return packDateTimeWithZone(step.effectiveMillis(), UTC_KEY);
    }

    /**
     * @param firstSteps for each row, the step since which it has been as it is
     */
    private record State(HeldRows rows, IntArrayList firstSteps) {}
}
