package dev.tidemark.reader.keys;

import dev.tidemark.testing.PlainValues;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.type.MapType;
import io.trino.spi.type.TypeOperators;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

import static io.trino.spi.block.RowBlock.getRowFieldsFromBlock;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

final class TestBlocks
{
    private static final MapType MAP = new MapType(BIGINT, BIGINT, new TypeOperators());

    @Test
    void testKeysAreFoundInPartOfABlockOfMapsThatHasGotANull()
    {
        // As a file's reader makes them, with no hash table yet
        Block keys = PlainValues.block(BIGINT, LongStream.range(0, 10).<Object>mapToObj(key -> key).toList());
        Block maps = MAP.createBlockFromKeyValue(Optional.empty(), KeySlots.sequence(11), keys, keys);
        Block rows = RowBlock.fromFieldBlocks(10, new Block[] {maps});
        Block plain = Blocks.withNull(maps.getRegion(4, 3));
        Block nested = getRowFieldsFromBlock(Blocks.withNull(rows.getRegion(4, 3))).getFirst();
        for (Block block : List.of(plain, nested)) {
            assertThat(MAP.getObject(block, 1).seekKey(5L)).isZero();
            assertThat(block.isNull(3)).isTrue();
        }
    }
}
