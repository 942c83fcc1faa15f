package dev.tidemark.format.file.avro;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.FileErrors;
import dev.tidemark.format.file.avro.AvroContainer.AvroBlock;
import dev.tidemark.format.file.avro.AvroDecoders.RecordDecoder;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.Surge;
import dev.tidemark.format.type.Field;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.CoarseGrainLocalMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.apache.avro.Schema;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.base.util.Closables.closeAllSuppress;
import static java.lang.Math.addExact;
import static java.lang.Math.max;
import static java.lang.Math.min;
import static java.util.Objects.checkFromIndexSize;

/**
 * Reads an Avro file by position. Rows lie one after another, so all columns of a batch are decoded together; blocks
 * that are passed over are not decompressed. Nothing but a block itself says how wide its rows are, so the blocks of a
 * batch are decompressed when its rows are counted.
 */
@Internal
public final class AvroColumnFile
        implements ColumnFile
{
    // How many times larger nested values are taken to be once decoded: a number may grow from one byte to eight, and text keeps its size
    private static final int NESTED_GROWTH = 4;

    private final TrinoInputFile file;
    private final List<Type> types;
    private final LocalMemoryContext memory;
    private final int rowCount;
    private final AvroContainer container;
    private final Schema schema;
    private final RecordDecoder decoder;

    private final Surge surge;
    private final int growth;
    private final Deque<Rows> ahead = new ArrayDeque<>();

    private long batchBytes = Heap.BATCH_BYTES;
    private long heldBytes;
    private Rows current = new Rows(new AvroInput(new byte[0]), 0, 0);
    private int next;
    private int blockEnd;
    // Where the last block ends that has been taken from the file
    private int takenEnd;

    private record Rows(AvroInput input, int count, int bytes) {}

    /**
     * @param expectedRows spares a pass over the file, which has no footer; it is checked when the last row is read
     */
    public AvroColumnFile(TrinoInputFile file, List<Field> columns, OptionalInt expectedRows, AggregatedMemoryContext memory)
    {
        this.file = file;
        this.types = columns.stream().map(column -> column.type().storedType()).collect(toImmutableList());
        this.memory = new CoarseGrainLocalMemoryContext(memory.newLocalMemoryContext(AvroColumnFile.class.getSimpleName()));
        this.surge = new Surge(memory);
        this.growth = types.stream().anyMatch(type -> !type.getTypeParameters().isEmpty()) ? NESTED_GROWTH : 1;
        InputStream stream = InputStream.nullInputStream();
        try {
            this.rowCount = expectedRows.isPresent() ? expectedRows.orElseThrow() : countRows(file);
            stream = file.newStream();
            this.container = new AvroContainer(stream, file.length(), file.location());
            this.schema = container.schema();
            // Early releases wrote the row itself as nullable
            this.decoder = new RecordDecoder(schema.isUnion() ? schema.getTypes().getLast() : schema, columns);
        }
        catch (IOException | RuntimeException e) {
            throw closeAllSuppress(FileErrors.reading(file.location(), e), stream);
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
        return RoaringBitmap.bitmapOfRange(0, filter.isNone() ? 0 : rowCount);
    }

    @Override
    public void limitBatchBytes(long bytes)
    {
        batchBytes = bytes;
    }

    @Override
    public int batchRows(int position)
    {
        return FileErrors.guard(file.location(), () -> {
            moveTo(position);
            int wanted = min(MAX_BATCH_ROWS, rowCount - position);
            Iterator<Rows> held = List.copyOf(ahead).iterator();
            Rows block = current;
            int available = blockEnd - position;
            int rows = 0;
            long room = batchBytes;
            while (true) {
                long rowBytes = (long) block.bytes() * growth / block.count() + (long) Long.BYTES * types.size() + 1;
                int taken = (int) min(min(available, wanted - rows), room / rowBytes);
                rows += taken;
                room -= taken * rowBytes;
                // A block of more than a batch is not followed by another, so that two huge rows are never held together
                if (taken < available || rows == wanted || (!held.hasNext() && heldBytes > batchBytes)) {
                    return max(1, rows);
                }
                block = held.hasNext() ? held.next() : readAhead(takenEnd);
                available = block.count();
            }
        });
    }

    @Override
    public ColumnBatch read(int position, int count)
    {
        checkFromIndexSize(position, count, rowCount);
        List<BlockBuilder> builders = types.stream().map(type -> type.createBlockBuilder(null, count)).collect(toImmutableList());
        return FileErrors.guard(file.location(), () -> {
            surge.startBatch();
            if (count > 0) {
                moveTo(position);
                // The builder of a collection grows by copying. That of a single value takes its size at once.
                surge.add((growth == NESTED_GROWTH ? 2L : 1L) * current.bytes() / current.count());
            }
            for (int row = position; row < position + count; row++) {
                moveTo(row);
                checkArgument(!schema.isUnion() || current.input().readInt() == schema.getTypes().size() - 1, "a row is null");
                decoder.decode(current.input(), builders);
                next++;
                if (next == blockEnd) {
                    checkBlockEnd();
                }
            }
            surge.startBatch();
            return builders.stream().map(BlockBuilder::build).toList()::get;
        });
    }

    @Override
    public long bytesRead()
    {
        return container.bytesRead();
    }

    @Override
    public void close()
    {
        surge.startBatch();
        memory.close();
        try {
            container.close();
        }
        catch (IOException e) {
            throw FileErrors.reading(file.location(), e);
        }
    }

    private void moveTo(int position)
            throws IOException
    {
        while (position >= blockEnd) {
            heldBytes -= current.bytes();
            current = new Rows(new AvroInput(new byte[0]), 0, 0);
            if (ahead.isEmpty()) {
                Rows found = readAhead(position);
                blockEnd = takenEnd - found.count();
            }
            current = ahead.removeFirst();
            next = blockEnd;
            blockEnd += current.count();
        }
        for (; next < position; next++) {
            current.input().skip(schema);
        }
    }

    /**
     * Passes over the blocks that end before a row, and queues the one that holds it.
     */
    private Rows readAhead(int position)
            throws IOException
    {
        while (true) {
            AvroBlock block = container.nextBlock(this::reserve);
            if (block == null) {
                throw wrongRowCount();
            }
            takenEnd = addExact(takenEnd, block.rows());
            if (takenEnd > rowCount) {
                throw wrongRowCount();
            }
            if (position < takenEnd) {
                byte[] bytes = block.decompress(this::reserve);
                heldBytes += bytes.length;
                reserve(0);
                ahead.add(new Rows(new AvroInput(bytes), block.rows(), bytes.length));
                return ahead.getLast();
            }
        }
    }

    private void reserve(long bytes)
    {
        memory.setBytes(heldBytes + bytes);
    }

    private void checkBlockEnd()
            throws IOException
    {
        checkArgument(current.input().remaining() == 0, "a block has bytes after its last row");
        if (next == rowCount && countRows(container) > 0) {
            throw wrongRowCount();
        }
    }

    private TrinoException wrongRowCount()
    {
        return FileErrors.damaged(file.location(), "it does not have the %s rows that its manifest says".formatted(rowCount), null);
    }

    private static int countRows(TrinoInputFile file)
            throws IOException
    {
        try (InputStream stream = file.newStream()) {
            return countRows(new AvroContainer(stream, file.length(), file.location()));
        }
    }

    private static int countRows(AvroContainer container)
            throws IOException
    {
        int rows = 0;
        for (AvroBlock block = container.nextBlock(); block != null; block = container.nextBlock()) {
            rows = addExact(rows, block.rows());
        }
        return rows;
    }
}
