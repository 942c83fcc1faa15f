package dev.tidemark.reader.evolution;

import com.google.common.collect.ImmutableList;
import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.fileindex.FileIndex;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import io.trino.filesystem.TrinoInputFile;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

import static io.trino.spi.type.TypeUtils.readNativeValue;

/**
 * A data file as columns of the schema that is read.
 */
final class EvolvedFile
        implements ColumnFile
{
    private final String path;
    private final ColumnFile file;
    private final List<Field> columns;
    private final List<ColumnSource> sources;
    private final Optional<TrinoInputFile> index;

    EvolvedFile(String path, ColumnFile file, List<Field> columns, List<ColumnSource> sources, Optional<TrinoInputFile> index)
    {
        this.path = path;
        this.file = file;
        this.columns = ImmutableList.copyOf(columns);
        this.sources = ImmutableList.copyOf(sources);
        this.index = index;
    }

    @Override
    public int rowCount()
    {
        return file.rowCount();
    }

    /**
     * Statistics and indexes describe the values as written, so they are not asked about a column that is cast.
     */
    @Override
    public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
    {
        if (filter.isNone()) {
            return new RoaringBitmap();
        }
        Map<Integer, Domain> byColumn = new HashMap<>();
        Map<Field, Domain> byField = new HashMap<>();
        for (Map.Entry<Integer, Domain> entry : filter.getDomains().orElseThrow().entrySet()) {
            Domain domain = entry.getValue();
            switch (sources.get(entry.getKey())) {
                case ColumnSource.Constant constant -> {
                    if (!domain.includesNullableValue(readNativeValue(domain.getType(), constant.value(), 0))) {
                        return new RoaringBitmap();
                    }
                }
                case ColumnSource.Position _ -> {}
                case ColumnSource.Stored stored -> {
                    if (stored.converter().isIdentity() && stored.written().type() instanceof DataType.Atomic) {
                        byColumn.put(stored.column(), domain);
                        byField.put(stored.written(), domain);
                    }
                }
            }
        }
        if (index.isEmpty() || byField.isEmpty()) {
            return file.candidateRows(TupleDomain.withColumnDomains(byColumn));
        }
        RoaringBitmap candidates = FileIndex.candidateRows(index.orElseThrow(), rowCount(), byField);
        if (!candidates.isEmpty()) {
            candidates.and(file.candidateRows(TupleDomain.withColumnDomains(byColumn)));
        }
        return candidates;
    }

    @Override
    public void expect(RoaringBitmap rows)
    {
        file.expect(rows);
    }

    @Override
    public void fetchAhead()
    {
        file.fetchAhead();
    }

    @Override
    public void limitBatchBytes(long bytes)
    {
        file.limitBatchBytes(bytes);
    }

    @Override
    public int batchRows(int position)
    {
        return file.batchRows(position);
    }

    @Override
    public ColumnBatch read(int position, int count)
    {
        ColumnBatch batch = file.read(position, count);
        @Nullable Block[] blocks = new Block[sources.size()];
        return new ColumnBatch()
        {
            @Override
            public Block column(int column)
            {
                Block block = blocks[column];
                if (block == null) {
                    block = switch (sources.get(column)) {
                        case ColumnSource.Constant constant -> RunLengthEncodedBlock.create(constant.value(), count);
                        case ColumnSource.Position _ -> new LongArrayBlock(count, Optional.empty(), LongStream.range(position, position + count).toArray());
                        case ColumnSource.Stored stored -> convert(column, stored, batch.column(stored.column()));
                    };
                    blocks[column] = block;
                }
                return block;
            }

            @Override
            public Block select(int column, int[] positions, int selected)
            {
                return blocks[column] == null && sources.get(column) instanceof ColumnSource.Stored stored
                        ? convert(column, stored, batch.select(stored.column(), positions, selected))
                        : ColumnBatch.super.select(column, positions, selected);
            }
        };
    }

    @Override
    public long bytesRead()
    {
        return file.bytesRead();
    }

    @Override
    public void close()
    {
        file.close();
    }

    private Block convert(int column, ColumnSource.Stored source, Block block)
    {
        try {
            return source.converter().convert(block);
        }
        catch (RuntimeException e) {
            throw new CastFailure(columns.get(column), path, e);
        }
    }
}
