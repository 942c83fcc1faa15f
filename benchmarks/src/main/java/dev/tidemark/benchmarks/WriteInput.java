package dev.tidemark.benchmarks;

import dev.tidemark.format.schema.TableSchema;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.Type;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.RowKind;

import java.util.ArrayList;
import java.util.List;

/**
 * The records of the {@code updated} shape: all keys, then four commits that each update 5% and delete 0.5% of them.
 * They are made in chunks, so that making them can be left out of the time.
 */
final class WriteInput
{
    static final int COMMITS = 5;

    private static final int CHUNK_ROWS = 8192;
    // A prime, so that its multiples visit every key once
    private static final long STRIDE = 1_000_000_007;

    private final long keys;
    private final boolean scattered;
    private final Orders orders = new Orders(Shape.UPDATED, 1);
    private long rows;

    interface Sink
    {
        void accept(List<GenericRow> chunk)
                throws Exception;
    }

    /**
     * @param scattered whether keys come in no order rather than ascending
     */
    WriteInput(long keys, boolean scattered)
    {
        this.keys = keys;
        this.scattered = scattered;
    }

    void generate(int commit, Sink sink)
            throws Exception
    {
        List<GenericRow> chunk = new ArrayList<>();
        for (long index = 0; index < keys; index++) {
            double draw = commit == 0 ? 0 : orders.random().nextDouble();
            if (draw < 0.055) {
                GenericRow row = orders.row(scattered ? index * STRIDE % keys : index);
                row.setRowKind(draw < 0.05 ? RowKind.INSERT : RowKind.DELETE);
                chunk.add(row);
            }
            if (chunk.size() == CHUNK_ROWS || index == keys - 1) {
                rows += chunk.size();
                sink.accept(chunk);
                chunk.clear();
            }
        }
    }

    long rows()
    {
        return rows;
    }

    static Page page(TableSchema schema, List<GenericRow> chunk)
    {
        Block[] blocks = new Block[schema.fields().size()];
        for (int column = 0; column < blocks.length; column++) {
            Type type = schema.fields().get(column).type().storedType();
            BlockBuilder builder = type.createBlockBuilder(null, chunk.size());
            for (GenericRow row : chunk) {
                switch (row.getField(column)) {
                    case BinaryString text -> type.writeSlice(builder, Slices.wrappedBuffer(text.toBytes()));
                    case Double number -> type.writeDouble(builder, number);
                    case Decimal decimal -> type.writeLong(builder, decimal.toUnscaledLong());
                    case Timestamp time -> type.writeLong(builder, time.toMicros());
                    case Object number -> type.writeLong(builder, ((Number) number).longValue());
                }
            }
            blocks[column] = builder.build();
        }
        return new Page(blocks);
    }

    static byte[] kinds(List<GenericRow> chunk)
    {
        byte[] kinds = new byte[chunk.size()];
        for (int row = 0; row < kinds.length; row++) {
            kinds[row] = chunk.get(row).getRowKind().toByteValue();
        }
        return kinds;
    }
}
