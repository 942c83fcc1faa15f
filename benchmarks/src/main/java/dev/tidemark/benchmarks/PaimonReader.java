package dev.tidemark.benchmarks;

import dev.tidemark.benchmarks.Scan.Between;
import dev.tidemark.benchmarks.Scan.Condition;
import dev.tidemark.benchmarks.Scan.Equals;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.TableRead;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;

import java.io.IOException;
import java.util.List;

import static java.lang.Math.toIntExact;

/**
 * Paimon's Java reader, with the projection and the filter pushed down.
 */
record PaimonReader(FileStoreTable table)
        implements Reader
{
    private interface RowFilter
    {
        boolean matches(InternalRow row);
    }

    @Override
    public Checksum read(Scan scan)
            throws IOException
    {
        RowType rowType = table.rowType();
        ReadBuilder builder = table.newReadBuilder().withProjection(scan.columns().stream().mapToInt(Column::ordinal).toArray());
        if (!scan.conditions().isEmpty()) {
            builder.withFilter(scan.conditions().stream().map(condition -> predicate(rowType, condition)).toList());
        }
        DataTypeRoot[] types = scan.columns().stream().map(column -> rowType.getTypeAt(column.ordinal()).getTypeRoot()).toArray(DataTypeRoot[]::new);
        RowFilter[] filters = scan.conditions().stream().map(condition -> filter(condition, scan.columns(), types)).toArray(RowFilter[]::new);

        Checksum checksum = Checksum.EMPTY;
        TableRead read = builder.newRead();
        for (Split split : builder.newScan().plan().splits()) {
            try (RecordReader<InternalRow> reader = read.createReader(split)) {
                for (RecordReader.RecordIterator<InternalRow> batch = reader.readBatch(); batch != null; batch = reader.readBatch()) {
                    checksum = checksum.plus(consume(batch, types, filters, scan.textBytes()));
                    batch.releaseBatch();
                }
            }
        }
        return checksum;
    }

    private static Checksum consume(RecordReader.RecordIterator<InternalRow> batch, DataTypeRoot[] types, RowFilter[] filters, int textBytes)
            throws IOException
    {
        long rows = 0;
        long sum = 0;
        for (InternalRow row = batch.next(); row != null; row = batch.next()) {
            if (matches(filters, row)) {
                long hash = 0;
                for (int column = 0; column < types.length; column++) {
                    hash = Checksum.combine(hash, row.isNullAt(column) ? Checksum.NULL : value(row, column, types[column], textBytes));
                }
                rows++;
                sum += Checksum.finish(hash);
            }
        }
        return new Checksum(rows, sum);
    }

    private static boolean matches(RowFilter[] filters, InternalRow row)
    {
        for (RowFilter filter : filters) {
            if (!filter.matches(row)) {
                return false;
            }
        }
        return true;
    }

    private static long value(InternalRow row, int column, DataTypeRoot type, int textBytes)
    {
        return switch (type) {
            case INTEGER -> row.getInt(column);
            case BIGINT -> row.getLong(column);
            case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(column));
            case DECIMAL -> row.getDecimal(column, 12, 2).toUnscaledLong();
            case TIMESTAMP_WITHOUT_TIME_ZONE -> row.getTimestamp(column, 3).getMillisecond() * 1_000;
            case VARCHAR -> {
                BinaryString text = row.getString(column);
                int length = text.getSizeInBytes();
                long hash = length;
                for (int index = Math.max(0, length - textBytes); index < length; index++) {
                    hash = Checksum.combine(hash, text.byteAt(index));
                }
                yield hash;
            }
            default -> throw new IllegalArgumentException("No checksum for " + type);
        };
    }

    private static Predicate predicate(RowType rowType, Condition condition)
    {
        PredicateBuilder builder = new PredicateBuilder(rowType);
        int field = condition.column().ordinal();
        return switch (condition) {
            case Equals equals -> builder.equal(field, BinaryString.fromString(equals.text()));
            case Between between -> {
                boolean wide = rowType.getTypeAt(field).getTypeRoot() == DataTypeRoot.BIGINT;
                Object low = wide ? (Object) between.low() : (Object) toIntExact(between.low());
                Object high = wide ? (Object) between.high() : (Object) toIntExact(between.high());
                yield low.equals(high) ? builder.equal(field, low) : builder.between(field, low, high);
            }
        };
    }

    private static RowFilter filter(Condition condition, List<Column> columns, DataTypeRoot[] types)
    {
        int column = columns.indexOf(condition.column());
        return switch (condition) {
            case Equals equals -> {
                BinaryString text = BinaryString.fromString(equals.text());
                yield row -> !row.isNullAt(column) && text.equals(row.getString(column));
            }
            case Between between -> row -> {
                if (row.isNullAt(column)) {
                    return false;
                }
                long value = value(row, column, types[column], 0);
                return value >= between.low() && value <= between.high();
            };
        };
    }
}
