package dev.tidemark.format.file.avro;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.FileErrors;
import dev.tidemark.format.file.avro.AvroContainer.AvroBlock;
import dev.tidemark.format.file.avro.AvroDecoders.RecordDecoder;
import dev.tidemark.format.type.Field;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.memory.context.LocalMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.apache.avro.Schema;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.OptionalInt;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.base.util.Closables.closeAllSuppress;
import static java.lang.Math.addExact;
import static java.lang.Math.clamp;
import static java.lang.Math.min;
import static java.util.Objects.checkFromIndexSize;

/**
 * Reads an Avro file by position. Rows lie one after another, so all columns of a batch are decoded together; blocks
 * that are passed over are not decompressed.
 */
public final class AvroColumnFile
        implements ColumnFile
{
    private static final long MAX_BATCH_BYTES = 16 << 20;

    private final TrinoInputFile file;
    private final List<Type> types;
    private final LocalMemoryContext memory;
    private final int rowCount;
    private final AvroContainer container;
    private final Schema schema;
    private final RecordDecoder decoder;

    private AvroInput input = new AvroInput(new byte[0]);
    private int next;
    private int blockEnd;
    private int rowBytes = 1;

    /**
     * @param expectedRows spares a pass over the file, which has no footer; it is checked when the last row is read
     */
    public AvroColumnFile(TrinoInputFile file, List<Field> columns, OptionalInt expectedRows, AggregatedMemoryContext memory)
    {
        this.file = file;
        this.types = columns.stream().map(column -> column.type().storedType()).collect(toImmutableList());
        this.memory = memory.newLocalMemoryContext(AvroColumnFile.class.getSimpleName());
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
    public int batchRows(int position)
    {
        try {
            moveTo(position);
        }
        catch (IOException | RuntimeException e) {
            throw FileErrors.reading(file.location(), e);
        }
        return clamp(min(MAX_BATCH_BYTES / rowBytes, rowCount - position), 1, MAX_BATCH_ROWS);
    }

    @Override
    public ColumnBatch read(int position, int count)
    {
        checkFromIndexSize(position, count, rowCount);
        List<BlockBuilder> builders = types.stream().map(type -> type.createBlockBuilder(null, count)).collect(toImmutableList());
        try {
            for (int row = position; row < position + count; row++) {
                moveTo(row);
                checkArgument(!schema.isUnion() || input.readInt() == schema.getTypes().size() - 1, "a row is null");
                decoder.decode(input, builders);
                next++;
                if (next == blockEnd) {
                    checkBlockEnd();
                }
            }
            return builders.stream().map(BlockBuilder::build).toList()::get;
        }
        catch (IOException | RuntimeException e) {
            throw FileErrors.reading(file.location(), e);
        }
    }

    @Override
    public long bytesRead()
    {
        return container.bytesRead();
    }

    @Override
    public void close()
    {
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
            AvroBlock block = container.nextBlock();
            if (block == null) {
                throw wrongRowCount();
            }
            next = blockEnd;
            blockEnd = addExact(blockEnd, block.rows());
            if (blockEnd > rowCount) {
                throw wrongRowCount();
            }
            if (position < blockEnd) {
                input = new AvroInput(block.decompress());
                memory.setBytes(input.remaining());
                rowBytes = input.remaining() / block.rows() + 1;
            }
        }
        for (; next < position; next++) {
            input.skip(schema);
        }
    }

    private void checkBlockEnd()
            throws IOException
    {
        checkArgument(input.remaining() == 0, "a block has bytes after its last row");
        if (next == rowCount && countRows(container) > 0) {
            throw wrongRowCount();
        }
    }

    private TrinoException wrongRowCount()
    {
        return FileErrors.damaged(file.location(), "it does not have the %s rows that its manifest says".formatted(rowCount));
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
