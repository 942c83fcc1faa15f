package dev.tidemark.reader.history;

import com.google.common.primitives.Longs;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.CoarseGrainLocalMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.TimeZoneKey;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;

/**
 * Repeats each row for the instants at which it held, with the instant as a last column. No value is copied: a page only points at the decoded ones.
 */
final class TrendPages
        implements PageStream
{
    private static final int PAGE_ROWS = 8192;

    private final Lifetimes source;
    private final long[] steps;
    private final Block instants;
    private final LocalMemoryContext memory;
    private final Deque<Page> ready = new ArrayDeque<>();

    private Lifetimes.@Nullable Batch batch;
    // The row of the batch that comes next, and how many of its instants have been given
    private int row;
    private int given;

    TrendPages(TrendTask task, ZoneId zone, Lifetimes source, AggregatedMemoryContext memory)
    {
        this.source = source;
        this.steps = Longs.toArray(task.steps());
        TimeZoneKey zoneKey = TimeZoneKey.getTimeZoneKey(zone.getId());
        long[] packed = task.instants().stream().mapToLong(instant -> packDateTimeWithZone(instant, zoneKey)).toArray();
        this.instants = new LongArrayBlock(packed.length, Optional.empty(), packed);
        this.memory = new CoarseGrainLocalMemoryContext(memory.newLocalMemoryContext(TrendPages.class.getSimpleName()));
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        if (ready.isEmpty()) {
            if (batch == null || row == batch.rows().getPositionCount()) {
                batch = source.next();
                row = 0;
                if (batch == null) {
                    return null;
                }
                memory.setBytes(batch.rows().getSizeInBytes() + 2L * Long.BYTES * batch.from().length);
            }
            // Whoever copies the values must not get much more than one batch holds
            Page page = repeat(batch);
            FlatSizes.split(page, Heap.BATCH_BYTES).forEach(span -> ready.add(span.of(page)));
        }
        return SourcePage.create(ready.remove());
    }

    private Page repeat(Lifetimes.Batch rows)
    {
        int size = rows.rows().getPositionCount();
        int capacity = (int) Math.min(PAGE_ROWS, (long) size * steps.length);
        int[] positions = new int[capacity];
        int[] indexes = new int[capacity];
        long[] from = rows.from();
        long[] to = rows.to();
        int count = 0;
        while (row < size && count < capacity) {
            int first = countBefore(from[row]) + given;
            int left = Math.max(0, countBefore(to[row]) - first);
            int taken = Math.min(left, capacity - count);
            for (int index = 0; index < taken; index++) {
                positions[count + index] = row;
                indexes[count + index] = first + index;
            }
            count += taken;
            given = taken < left ? given + taken : 0;
            row += taken < left ? 0 : 1;
        }

        Block[] blocks = new Block[rows.rows().getChannelCount() + 1];
        boolean whole = steps.length == 1 && count == size;
        for (int channel = 0; channel < blocks.length - 1; channel++) {
            blocks[channel] = whole ? rows.rows().getBlock(channel) : rows.rows().getBlock(channel).getPositions(positions, 0, count);
        }
        blocks[blocks.length - 1] = steps.length == 1 ? RunLengthEncodedBlock.create(instants, count) : instants.getPositions(indexes, 0, count);
        return new Page(count, blocks);
    }

    // How many instants have an earlier step. The loop has no branch that depends on the data.
    private int countBefore(long step)
    {
        int base = 0;
        for (int length = steps.length; length > 1; ) {
            int half = length >>> 1;
            base += steps[base + half - 1] < step ? half : 0;
            length -= half;
        }
        return base + (steps[base] < step ? 1 : 0);
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(source.bytesRead(), 0, 0, 0);
    }

    @Override
    public void close()
    {
        memory.close();
        source.close();
    }
}
