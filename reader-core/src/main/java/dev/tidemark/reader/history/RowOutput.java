package dev.tidemark.reader.history;

import dev.tidemark.format.type.Field;
import io.trino.spi.Page;
import io.trino.spi.PageBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeUtils;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.stream.Stream;

/**
 * Collects picked rows into pages, between some columns that describe them.
 */
final class RowOutput
{
    private final List<Type> types;
    private final PageBuilder builder;
    private final int firstTrailing;

    RowOutput(List<Field> leading, List<Field> columns, List<Field> trailing)
    {
        this.types = Stream.of(leading, columns, trailing).flatMap(List::stream).map(field -> field.type().storedType()).toList();
        this.builder = new PageBuilder(types);
        this.firstTrailing = leading.size() + columns.size();
    }

    /**
     * The caller writes one value here after each row that it adds.
     */
    BlockBuilder trailing(int column)
    {
        return builder.getBlockBuilder(firstTrailing + column);
    }

    void add(Page page, int position, @Nullable Object... leading)
    {
        builder.declarePosition();
        for (int channel = 0; channel < leading.length; channel++) {
            TypeUtils.writeNativeValue(types.get(channel), builder.getBlockBuilder(channel), leading[channel]);
        }
        for (int channel = 0; channel < page.getChannelCount(); channel++) {
            Block block = page.getBlock(channel);
            builder.getBlockBuilder(leading.length + channel).append(block.getUnderlyingValueBlock(), block.getUnderlyingValuePosition(position));
        }
    }

    boolean isFull()
    {
        return builder.isFull();
    }

    SourcePage flush()
    {
        Page page = builder.build();
        builder.reset();
        return SourcePage.create(page);
    }
}
