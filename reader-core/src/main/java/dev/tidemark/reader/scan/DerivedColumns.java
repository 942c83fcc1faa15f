package dev.tidemark.reader.scan;

import dev.tidemark.format.file.ColumnBatch;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.type.Field;
import io.trino.spi.block.Block;
import io.trino.spi.predicate.TupleDomain;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A file with columns added that are worked out and not stored.
 */
final class DerivedColumns
        implements ColumnFile
{
    private static final int DERIVED = -1;

    private final ColumnFile file;
    private final List<Optional<Derivation>> derivations;
    private final int[] storedColumns;

    interface Derivation
    {
        Block derive(int position, int count);
    }

    static ColumnFile open(List<Field> columns, Function<Field, Optional<Derivation>> derive, Function<List<Field>, ColumnFile> opener)
    {
        List<Optional<Derivation>> derivations = columns.stream().map(derive).toList();
        List<Field> stored = new ArrayList<>();
        int[] storedColumns = new int[columns.size()];
        for (int column = 0; column < columns.size(); column++) {
            storedColumns[column] = derivations.get(column).isPresent() ? DERIVED : stored.size();
            if (storedColumns[column] != DERIVED) {
                stored.add(columns.get(column));
            }
        }
        ColumnFile file = opener.apply(stored);
        return stored.size() == columns.size() ? file : new DerivedColumns(file, derivations, storedColumns);
    }

    private DerivedColumns(ColumnFile file, List<Optional<Derivation>> derivations, int[] storedColumns)
    {
        this.file = file;
        this.derivations = derivations;
        this.storedColumns = storedColumns;
    }

    @Override
    public int rowCount()
    {
        return file.rowCount();
    }

    @Override
    public RoaringBitmap candidateRows(TupleDomain<Integer> filter)
    {
        return file.candidateRows(filter.filter((column, _) -> storedColumns[column] != DERIVED).transformKeys(column -> storedColumns[column]));
    }

    @Override
    public void expect(RoaringBitmap rows)
    {
        file.expect(rows);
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
        return column -> storedColumns[column] == DERIVED
                ? derivations.get(column).orElseThrow().derive(position, count)
                : batch.column(storedColumns[column]);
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
}
