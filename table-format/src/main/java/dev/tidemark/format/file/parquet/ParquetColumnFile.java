package dev.tidemark.format.file.parquet;

import com.google.common.collect.Streams;
import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.FileErrors;
import dev.tidemark.format.file.FooterCache;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.Surge;
import dev.tidemark.format.type.Field;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.parquet.PrimitiveField;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.lang.Math.min;

/**
 * Drives Trino's column decoders directly. Its {@code ParquetReader} picks its own batches and loses count of rows
 * once the page index skips a page, and a merge needs both under its control.
 */
@Internal
public final class ParquetColumnFile
        implements ColumnFile
{
    private final Location path;
    private final FooterCache cache;
    private final Surge surge;
    private final AggregatedMemoryContext memory;
    private final ParquetInput input;
    private final List<Type> types;
    private final List<Optional<ColumnDecoder>> decoders;
    private final List<LeafDecoder> leaves;
    private final List<RowGroup> groups;
    private final int rowCount;

    private @Nullable RoaringBitmap expectedRows;
    private long batchBytes = Heap.BATCH_BYTES;
    private @Nullable DecodedSizes sizes;
    private int groupIndex;
    private int prefetchedGroup = -1;
    private int nextPosition;

    public ParquetColumnFile(TrinoInputFile file, List<Field> columns, FooterCache cache, AggregatedMemoryContext parentMemory)
    {
        path = file.location();
        this.cache = cache;
        memory = parentMemory.newAggregatedMemoryContext();
        surge = new Surge(memory);
        types = columns.stream().map(column -> column.type().storedType()).collect(toImmutableList());
        input = FileErrors.guard(path, () -> new ParquetInput(file, memory));
        try {
            Footer footer = cache.get("footer", () -> Footer.read(input), Footer::retainedBytes);
            ColumnBinder binder = new ColumnBinder(path, footer.elements(), memory, surge);
            decoders = IntStream.range(0, columns.size())
                    .mapToObj(column -> binder.bindMember(footer.root(), columns.get(column).name(), types.get(column)))
                    .collect(toImmutableList());
            leaves = binder.leaves();
            input.shareReadAhead(leaves.size());
            // The cache may let go of the footer while this file is open
            memory.newLocalMemoryContext(Footer.class.getSimpleName()).setBytes(footer.retainedBytes() + (long) leaves.size() * LeafDecoder.INSTANCE_BYTES);
            PageIndexes indexes = new PageIndexes(input, footer.pageIndexes(), cache, memory.newLocalMemoryContext(PageIndexes.class.getSimpleName()));
            groups = Streams.zip(footer.blocks().stream(), footer.textBytes().stream(), (block, text) -> new RowGroup(input, indexes, block, text))
                    .collect(toImmutableList());
            rowCount = groups.isEmpty() ? 0 : groups.getLast().end();
        }
        catch (RuntimeException e) {
            close();
            throw FileErrors.reading(path, e);
        }
    }

    @Override
    public int rowCount()
    {
        return rowCount;
    }

    @Override
    public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
    {
        RoaringBitmap candidates = new RoaringBitmap();
        if (filter.isNone()) {
            return candidates;
        }
        return FileErrors.guard(path, () -> {
            for (RowGroup group : groups) {
                RoaringBitmap rows = RoaringBitmap.bitmapOfRange(group.start(), group.end());
                for (Map.Entry<Integer, Domain> entry : filter.getDomains().orElseThrow().entrySet()) {
                    if (!rows.isEmpty() && decoders.get(entry.getKey()).orElse(null) instanceof LeafDecoder leaf) {
                        rows.and(CandidatePages.find(group, leaf.field(), entry.getValue()));
                    }
                }
                candidates.or(rows);
            }
            return candidates;
        });
    }

    @Override
    public void expect(RoaringBitmap rows)
    {
        expectedRows = rows;
    }

    @Override
    public void limitBatchBytes(long bytes)
    {
        batchBytes = bytes;
    }

    @Override
    public int batchRows(int position)
    {
        int index = moveTo(position);
        return FileErrors.guard(path, () -> {
            if (sizes == null) {
                sizes = new DecodedSizes(groups.get(index), leaves, leaf -> cache.get("entries " + index + " " + leaf.field().getId(), () -> {
                    prefetch(index, position);
                    return leaf.entries(groups.get(index), position);
                }, _ -> 64));
            }
            return sizes.rowsWithin(position, MAX_BATCH_ROWS, batchBytes);
        });
    }

    @Override
    public ColumnBatch read(int position, int count)
    {
        checkArgument(position >= nextPosition && count > 0 && count <= rowCount - position, "cannot read %s rows at %s of %s", count, position, path);
        int firstGroup = moveTo(position);
        nextPosition = position + count;
        surge.startBatch();
        @Nullable Block[] blocks = new Block[types.size()];
        return column -> {
            Block block = blocks[column];
            if (block == null) {
                checkState(nextPosition == position + count, "reader of %s has moved on", path);
                block = decode(column, firstGroup, position, count);
                surge.pause();
                blocks[column] = block;
            }
            return block;
        };
    }

    private int moveTo(int position)
    {
        while (position >= groups.get(groupIndex).end()) {
            groupIndex++;
            sizes = null;
        }
        return groupIndex;
    }

    private Block decode(int column, int firstGroup, int position, int count)
    {
        ColumnDecoder decoder = decoders.get(column).orElse(null);
        if (decoder == null) {
            return RunLengthEncodedBlock.create(types.get(column), null, count);
        }
        return FileErrors.guard(path, () -> {
            prefetch(firstGroup, position);
            int end = position + count;
            if (end <= groups.get(firstGroup).end()) {
                return checked(decoder.read(groups.get(firstGroup), position, count).getBlock(), count);
            }
            BlockBuilder builder = types.get(column).createBlockBuilder(null, count);
            int next = position;
            for (int group = firstGroup; next < end; group++) {
                int rows = min(end, groups.get(group).end()) - next;
                builder.appendBlockRange(checked(decoder.read(groups.get(group), next, rows).getBlock(), rows), 0, rows);
                next += rows;
            }
            return builder.build();
        });
    }

    private void prefetch(int index, int position)
            throws IOException
    {
        if (index <= prefetchedGroup || !input.gainsByPrefetching()) {
            return;
        }
        prefetchedGroup = index;
        RowGroup group = groups.get(index);
        RoaringBitmap rows = RoaringBitmap.bitmapOfRange(position, group.end());
        if (expectedRows != null) {
            rows.and(expectedRows);
        }
        List<List<ByteRange>> columns = new ArrayList<>();
        SortedMap<Long, PrimitiveField> byOffset = new TreeMap<>();
        leaves.forEach(leaf -> byOffset.put(group.chunk(leaf.field().getId()).getStartingPos(), leaf.field()));
        for (PrimitiveField field : byOffset.values()) {
            columns.add(group.bytesOf(field, rows));
        }
        input.expect(columns);
    }

    private static Block checked(Block block, int count)
    {
        checkState(block.getPositionCount() == count, "a column has %s values for %s rows", block.getPositionCount(), count);
        return block;
    }

    @Override
    public long bytesRead()
    {
        return input.bytesFetched();
    }

    @Override
    public void close()
    {
        try {
            input.close();
        }
        catch (IOException e) {
            throw FileErrors.reading(path, e);
        }
        finally {
            memory.close();
        }
    }
}
