package dev.tidemark.format.type;

import dev.tidemark.Api;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.MapBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;

/**
 * Turns a block of one type into a block of another, position for position. Dictionaries and runs are converted once
 * and keep their shape. A null stays null.
 */
@Api
@FunctionalInterface
public interface BlockConverter
{
    BlockConverter IDENTITY = block -> block;

    Block convert(Block block);

    @SuppressWarnings("ReferenceEquality")
    default boolean isIdentity()
    {
        return this == IDENTITY;
    }

    /**
     * Converts every atomic value inside a type and keeps the nesting.
     *
     * @param target the Trino type that the result has for each part of the declared type
     */
    static BlockConverter leaves(DataType type, Function<DataType.Atomic, BlockConverter> leaves, Function<DataType, Type> target)
    {
        return switch (type) {
            case DataType.Atomic atomic -> leaves.apply(atomic);
            case DataType.ArrayOf array -> array(leaves(array.element(), leaves, target));
            case DataType.MultisetOf multiset -> map((MapType) target.apply(type), leaves(multiset.element(), leaves, target), IDENTITY);
            case DataType.MapOf map -> map((MapType) target.apply(type), leaves(map.key(), leaves, target), leaves(map.value(), leaves, target));
            case DataType.RowOf row -> row(row.fields().stream().map(field -> leaves(field.type(), leaves, target)).toList());
            case DataType.Unsupported _ -> IDENTITY;
        };
    }

    /**
     * Converts native values. The function never sees a null, and may return one.
     */
    static BlockConverter values(Type from, Type to, Function<Object, @Nullable Object> function)
    {
        return flat(block -> {
            BlockBuilder result = to.createBlockBuilder(null, block.getPositionCount());
            for (int position = 0; position < block.getPositionCount(); position++) {
                Object value = readNativeValue(from, block, position);
                writeNativeValue(to, result, value == null ? null : function.apply(value));
            }
            return result.buildValueBlock();
        });
    }

    /**
     * Converts between two types whose native value is a long, without boxing.
     */
    static BlockConverter longs(Type from, Type to, LongUnaryOperator function)
    {
        return flat(block -> {
            BlockBuilder result = to.createBlockBuilder(null, block.getPositionCount());
            for (int position = 0; position < block.getPositionCount(); position++) {
                if (block.isNull(position)) {
                    result.appendNull();
                }
                else {
                    to.writeLong(result, function.applyAsLong(from.getLong(block, position)));
                }
            }
            return result.buildValueBlock();
        });
    }

    static BlockConverter array(BlockConverter elements)
    {
        if (elements.isIdentity()) {
            return IDENTITY;
        }
        return flat(block -> {
            ArrayBlock array = (ArrayBlock) block;
            return array.createProjection(elements.convert(array.getElementsBlock()));
        });
    }

    static BlockConverter map(MapType target, BlockConverter keys, BlockConverter values)
    {
        if (keys.isIdentity() && values.isIdentity()) {
            return IDENTITY;
        }
        return flat(block -> {
            MapBlock map = (MapBlock) block;
            int count = map.getPositionCount();
            int[] rawOffsets = map.getRawOffsets();
            int[] offsets = new int[count + 1];
            long[] valid = new long[Bitmap.wordsForBits(count)];
            for (int position = 0; position < count; position++) {
                offsets[position + 1] = rawOffsets[map.getOffsetBase() + position + 1] - rawOffsets[map.getOffsetBase()];
                if (!map.isNull(position)) {
                    Bitmap.set(valid, 0, position);
                }
            }
            return MapBlock.fromKeyValueBlock(Optional.of(valid), offsets, keys.convert(map.getKeyBlock()), values.convert(map.getValueBlock()), target);
        });
    }

    /**
     * Converts each member of a row in place.
     */
    static BlockConverter row(List<BlockConverter> members)
    {
        if (members.stream().allMatch(BlockConverter::isIdentity)) {
            return IDENTITY;
        }
        return flat(block -> {
            RowBlock row = (RowBlock) block;
            Block[] converted = new Block[members.size()];
            Arrays.setAll(converted, member -> members.get(member).convert(row.getFieldBlock(member)));
            return row.createProjection(converted);
        });
    }

    /**
     * Extends a conversion of plain blocks to dictionaries and runs.
     */
    static BlockConverter flat(Function<ValueBlock, Block> function)
    {
        return block -> switch (block) {
            case ValueBlock values -> function.apply(values);
            case RunLengthEncodedBlock run -> RunLengthEncodedBlock.create(function.apply(run.getValue()), run.getPositionCount());
            case DictionaryBlock dictionary when dictionary.getDictionary().getPositionCount() <= dictionary.getPositionCount() -> dictionary.createProjection(
                    function.apply(dictionary.getDictionary()));
            case DictionaryBlock dictionary -> function.apply(dictionary.getDictionary()
                    .copyPositions(dictionary.getRawIds(), dictionary.getRawIdsOffset(), dictionary.getPositionCount()));
        };
    }
}
