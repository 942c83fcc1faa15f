package dev.tidemark.trino.materialized;

import dev.tidemark.Internal;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.SqlTimestampWithTimeZone;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Writes timestamps with a zone as text, since Paimon's own type keeps only the instant. Trino's cast would not do: when Warsaw's clocks go back,
 * it gives "02:30 Europe/Warsaw" for two instants, and reads that as the first. So the second is written with its offset, as "02:30 +01:00".
 */
@Internal
public record ZonedTextSink(List<Type> types, ConnectorPageSink sink)
        implements ConnectorPageSink
{
    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        Block[] blocks = new Block[types.size()];
        Arrays.setAll(blocks, channel -> convert(types.get(channel), page.getBlock(channel)));
        return sink.appendPage(new Page(page.getPositionCount(), blocks));
    }

    @Override
    public long getCompletedBytes()
    {
        return sink.getCompletedBytes();
    }

    @Override
    public long getMemoryUsage()
    {
        return sink.getMemoryUsage();
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish()
    {
        return sink.finish();
    }

    @Override
    public void abort()
    {
        sink.abort();
    }

    private static Block convert(Type type, Block block)
    {
        Type stored = StorageTypes.stored(type);
        if (stored.equals(type)) {
            return block;
        }
        BlockBuilder builder = stored.createBlockBuilder(null, block.getPositionCount());
        for (int position = 0; position < block.getPositionCount(); position++) {
            append(type, block, position, builder);
        }
        return builder.build();
    }

    private static void append(Type type, Block block, int position, BlockBuilder out)
    {
        if (block.isNull(position)) {
            out.appendNull();
            return;
        }
        switch (type) {
            case TimestampWithTimeZoneType _ -> VARCHAR.writeString(out, text((SqlTimestampWithTimeZone) type.getObjectValue(block, position)));
            case ArrayType array -> ((ArrayBlockBuilder) out).buildEntry(elementsOut -> {
                Block elements = array.getObject(block, position);
                for (int index = 0; index < elements.getPositionCount(); index++) {
                    append(array.getElementType(), elements, index, elementsOut);
                }
            });
            case MapType map -> ((MapBlockBuilder) out).buildEntry((keysOut, valuesOut) -> {
                SqlMap entries = map.getObject(block, position);
                for (int index = 0; index < entries.getSize(); index++) {
                    append(map.getKeyType(), entries.getRawKeyBlock(), entries.getRawOffset() + index, keysOut);
                    append(map.getValueType(), entries.getRawValueBlock(), entries.getRawOffset() + index, valuesOut);
                }
            });
            case RowType row -> ((RowBlockBuilder) out).buildEntry(membersOut -> {
                SqlRow members = row.getObject(block, position);
                for (int index = 0; index < members.getFieldCount(); index++) {
                    append(row.getFields().get(index).getType(), members.getRawFieldBlock(index), members.getRawIndex(), membersOut.get(index));
                }
            });
            default -> out.append(block.getUnderlyingValueBlock(), block.getUnderlyingValuePosition(position));
        }
    }

    private static String text(SqlTimestampWithTimeZone value)
    {
        ZonedDateTime time = Instant.ofEpochMilli(value.getEpochMillis()).atZone(value.getTimeZoneKey().getZoneId());
        if (time.equals(time.withEarlierOffsetAtOverlap())) {
            return value.toString();
        }
        TimeZoneKey offset = TimeZoneKey.getTimeZoneKeyForOffset(time.getOffset().getTotalSeconds() / 60);
        return SqlTimestampWithTimeZone.newInstance(value.getPrecision(), value.getEpochMillis(), value.getPicosOfMilli(), offset).toString();
    }
}
