package dev.tidemark.writer.file;

import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.trino.spi.Page;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

import static org.assertj.core.api.Assertions.assertThat;

final class TestRowBuffer
{
    private static final List<Field> COLUMNS = Definitions.fields("n BIGINT, v STRING, a ARRAY<STRING>, m MAP<INT, STRING>, r ROW<x INT, y STRING>");
    private static final List<Type> TYPES = PlainValues.types(COLUMNS);

    /**
     * Few rows and many rows take different ways into the buffer.
     */
    @Test
    void testRowsKeepTheirOrder()
    {
        Seeds.repeat(40, (_, random, _) -> {
            RowBuffer buffer = new RowBuffer(COLUMNS);
            for (int round = 0; round < 2; round++) {
                List<List<Object>> expected = new ArrayList<>();
                for (int step = random.nextInt(6); step > 0; step--) {
                    Page page = randomPage(random);
                    int[] positions = random.ints(random.nextInt(2, 260), 0, page.getPositionCount()).toArray();
                    buffer.add(page, positions, 1, positions.length - 1);
                    expected.addAll(PlainValues.rows(TYPES, page.getPositions(positions, 1, positions.length - 1)));
                    assertThat(buffer.retainedBytes()).isPositive();
                }
                assertThat(buffer.rows()).isEqualTo(expected.size());
                assertThat(PlainValues.rows(TYPES, buffer.drain())).isEqualTo(expected);
                assertThat(buffer.retainedBytes()).isZero();
            }
        });
    }

    private static Page randomPage(Random random)
    {
        double nulls = random.nextInt(3) / 2.0;
        List<List<Object>> rows = new ArrayList<>();
        for (long row = 0; row < 50; row++) {
            String text = Long.toString(random.nextLong(), 2).substring(0, random.nextInt(20));
            rows.add(random.nextDouble() < nulls
                    ? Collections.nCopies(COLUMNS.size(), null)
                    : Change.row(row, text, List.of(text), Map.of(row, text), Change.row(row, text)));
        }
        Page page = PlainValues.page(TYPES, rows).getRegion(3, 47);
        return switch (random.nextInt(3)) {
            case 0 -> page;
            case 1 -> page.getPositions(random.ints(30, 0, 47).toArray(), 0, 30).getRegion(1, 29);
            default -> new Page(RecordLayout.blocks(COLUMNS.size(), channel -> RunLengthEncodedBlock.create(page.getBlock(channel).getRegion(0, 1), 9)));
        };
    }
}
