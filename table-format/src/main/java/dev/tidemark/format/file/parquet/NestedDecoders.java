package dev.tidemark.format.file.parquet;

import io.trino.parquet.GroupField;
import io.trino.parquet.reader.ColumnChunk;
import io.trino.parquet.reader.ListColumnReader;
import io.trino.parquet.reader.ListColumnReader.BlockPositions;
import io.trino.parquet.reader.StructColumnReader;
import io.trino.parquet.reader.StructColumnReader.RowBlockPositions;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;

import java.util.List;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/**
 * Assembles arrays, maps and rows from their leaves' values and levels.
 */
final class NestedDecoders
{
    private NestedDecoders() {}

    static ColumnDecoder array(GroupField field, ColumnDecoder elements)
    {
        return (group, position, count) -> {
            ColumnChunk values = elements.read(group, position, count);
            BlockPositions lists = ListColumnReader.calculateCollectionOffsets(field, values.getDefinitionLevels(), values.getRepetitionLevels());
            return withLevels(ArrayBlock.fromElementBlock(lists.offsets().length - 1, lists.valueIsValid(), lists.offsets(), values.getBlock()), values);
        };
    }

    static ColumnDecoder map(GroupField field, ColumnDecoder keys, ColumnDecoder values)
    {
        MapType type = (MapType) field.getType();
        return (group, position, count) -> {
            ColumnChunk keyChunk = keys.read(group, position, count);
            Block valueBlock = values.read(group, position, count).getBlock();
            BlockPositions maps = ListColumnReader.calculateCollectionOffsets(field, keyChunk.getDefinitionLevels(), keyChunk.getRepetitionLevels());
            return withLevels(type.createBlockFromKeyValue(maps.valueIsValid(), maps.offsets(), keyChunk.getBlock(), valueBlock), keyChunk);
        };
    }

    /**
     * @param members at least one is present; the others read null
     */
    static ColumnDecoder row(GroupField field, List<Optional<ColumnDecoder>> members)
    {
        List<RowType.Field> types = ((RowType) field.getType()).getFields();
        return (group, position, count) -> {
            Block[] blocks = new Block[members.size()];
            ColumnChunk levels = null;
            for (int i = 0; i < blocks.length; i++) {
                if (members.get(i).isPresent()) {
                    levels = members.get(i).get().read(group, position, count);
                    blocks[i] = levels.getBlock();
                }
            }
            requireNonNull(levels, "row has no member");
            RowBlockPositions rows = StructColumnReader.calculateStructOffsets(field, levels.getDefinitionLevels(), levels.getRepetitionLevels());
            int[] spread = rows.valueIsValid().map(valid -> spread(valid, rows.positionsCount())).orElse(null);
            for (int i = 0; i < blocks.length; i++) {
                if (members.get(i).isEmpty()) {
                    blocks[i] = RunLengthEncodedBlock.create(types.get(i).getType(), null, rows.positionsCount());
                }
                else if (spread != null) {
                    blocks[i] = blocks[i].copyWithAppendedNull().getPositions(spread, 0, spread.length);
                }
            }
            return withLevels(RowBlock.fromNotNullSuppressedFieldBlocks(rows.positionsCount(), rows.valueIsValid(), blocks), levels);
        };
    }

    /**
     * Members have no value for a null row. This gives each row its member's position, and null rows the position after the last.
     */
    private static int[] spread(long[] valid, int rowCount)
    {
        int present = 0;
        for (int row = 0; row < rowCount; row++) {
            present += Bitmap.isSet(valid, 0, row) ? 1 : 0;
        }
        int[] positions = new int[rowCount];
        int next = 0;
        for (int row = 0; row < rowCount; row++) {
            positions[row] = Bitmap.isSet(valid, 0, row) ? next++ : present;
        }
        return positions;
    }

    static ColumnChunk withLevels(Block block, ColumnChunk levels)
    {
        return new ColumnChunk(block, levels.getDefinitionLevels(), levels.getRepetitionLevels());
    }
}
