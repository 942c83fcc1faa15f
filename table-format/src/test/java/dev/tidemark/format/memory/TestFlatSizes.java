package dev.tidemark.format.memory;

import dev.tidemark.format.memory.FlatSizes.Span;
import io.trino.spi.Page;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import org.junit.jupiter.api.Test;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFlatSizes
{
    private static final int LONG = 100_000;

    @Test
    void testSharedValuesCountForEveryRow()
    {
        int[] ids = new int[1000];
        Arrays.fill(ids, 900, 1000, 1);
        Block text = DictionaryBlock.create(1000, texts("a", "x".repeat(LONG)), ids);
        Block lists = ArrayBlock.fromElementBlock(2, Optional.empty(), new int[] {0, 900, 1000}, text);
        assertThat(FlatSizes.of(text, 0, 900)).isLessThan(LONG);
        assertThat(FlatSizes.of(text)).isBetween(100L * LONG, 101L * LONG);
        assertThat(FlatSizes.of(RowBlock.fromFieldBlocks(1000, new Block[] {text}).getRegion(950, 50))).isBetween(50L * LONG, 51L * LONG);
        assertThat(FlatSizes.of(DictionaryBlock.create(3, lists, new int[] {1, 0, 1}))).isBetween(200L * LONG, 201L * LONG);
        assertThat(FlatSizes.of(RunLengthEncodedBlock.create(lists.getRegion(1, 1), 8192))).isBetween(819_200L * LONG, 820_000L * LONG);
    }

    @Test
    void testSpansCoverThePageWithinTheLimit()
    {
        int[] ids = new int[5000];
        Arrays.fill(ids, 4000, 4100, 1);
        ids[17] = 2;
        Page page = new Page(DictionaryBlock.create(5000, texts("a", "x".repeat(LONG), "y".repeat(20 * LONG)), ids));
        List<Span> spans = FlatSizes.split(page, 10 * LONG);
        int next = 0;
        for (Span span : spans) {
            assertThat(span.offset()).isEqualTo(next);
            assertThat(span.bytes() <= 10 * LONG || span.length() == 1).isTrue();
            next += span.length();
        }
        assertThat(next).isEqualTo(5000);
        assertThat(spans).hasSizeLessThan(100);
    }

    private static Block texts(String... values)
    {
        BlockBuilder builder = VARCHAR.createBlockBuilder(null, values.length);
        for (String value : values) {
            VARCHAR.writeString(builder, value);
        }
        return builder.build();
    }
}
