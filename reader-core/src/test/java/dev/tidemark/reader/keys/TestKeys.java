package dev.tidemark.reader.keys;

import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

import static io.airlift.slice.Slices.utf8Slice;
import static io.airlift.slice.Slices.wrappedBuffer;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Lines up random keys of many shapes, and checks the slots against Paimon's order of single values.
 */
final class TestKeys
{
    private static final List<Generator> GENERATORS = List.of(
            new Generator(DataType.of(TypeKind.BIGINT), random -> (long) random.nextInt(-40, 40)),
            new Generator(
                    DataType.of(TypeKind.BIGINT), random -> random.nextBoolean() ? Long.MIN_VALUE + random.nextInt(5) : Long.MAX_VALUE - random.nextInt(5)),
            new Generator(DataType.of(TypeKind.INT), _ -> 7L),
            new Generator(DataType.of(TypeKind.BOOLEAN), Random::nextBoolean),
            new Generator(DataType.of(TypeKind.DOUBLE), random -> List.of(-0.0, 0.0, Double.NaN, -1.5, -2.5, 1e300, Double.NEGATIVE_INFINITY)
                    .get(random.nextInt(7))),
            new Generator(DataType.of(TypeKind.FLOAT), random -> (long) Float.floatToIntBits(random.nextInt(-9, 9) / 2f)),
            new Generator(new DataType.Atomic(TypeKind.DECIMAL, 38, 0, true), random -> Int128.valueOf(random.nextInt(-2, 2), random.nextInt(-3, 3))),
            new Generator(DataType.of(TypeKind.TIMESTAMP, 9), random -> new LongTimestamp(random.nextInt(-3, 3), random.nextInt(4) * 1000)),
            new Generator(DataType.STRING, random -> utf8Slice("PO-2026-%09d".formatted(random.nextInt(120)))),
            new Generator(DataType.STRING, random -> utf8Slice(random.nextInt(3) + "/a/long/shared/middle/" + random.nextInt(12))),
            new Generator(DataType.STRING, random -> utf8Slice("\0".repeat(random.nextInt(10)))),
            new Generator(DataType.BYTES, TestKeys::randomBytes));

    private record Generator(DataType type, Function<Random, Object> values) {}

    @Test
    void testSlotsFollowKeyOrder()
    {
        KeyAligner aligner = new KeyAligner();
        Seeds.repeat(1500, (_, random, _) -> {
            List<Generator> columns = random.ints(random.nextInt(1, 4), 0, GENERATORS.size()).mapToObj(GENERATORS::get).toList();
            Comparator<List<Object>> order = new KeyOrder(columns.stream().map(column -> new Field(0, "k", column.type())).toList())::compareValues;

            List<List<Object>> rows = new ArrayList<>();
            List<KeySpan> spans = new ArrayList<>();
            for (int run = random.nextInt(1, 6); run > 0; run--) {
                TreeSet<List<Object>> sorted = new TreeSet<>(order);
                for (int row = random.nextInt(1, 60); row > 0; row--) {
                    sorted.add(columns.stream().map(column -> column.values().apply(random)).toList());
                }
                List<List<Object>> batch = List.copyOf(sorted);
                int from = random.nextInt(batch.size());
                rows.addAll(batch.subList(from, batch.size()));
                spans.add(new KeySpan(keys(columns, batch), from, batch.size()));
            }

            TreeSet<List<Object>> distinct = new TreeSet<>(order);
            distinct.addAll(rows);
            int[] expected = rows.stream().mapToInt(row -> distinct.headSet(row).size()).toArray();
            Lineup lineup = aligner.align(spans, _ -> new IllegalStateException());
            for (KeySlots slots : List.of(new KeySlots(lineup.slots(), lineup.keyCount()), KeySorter.sort(keys(columns, rows)))) {
                assertThat(Arrays.copyOf(slots.slots(), rows.size())).isEqualTo(expected);
                assertThat(slots.keyCount()).isEqualTo(distinct.size());
            }
        });
    }

    /**
     * The blocks come from the type's own builder, so they are of whichever class this Trino uses for booleans.
     */
    @Test
    void testBooleanKeys()
    {
        Block flags = PlainValues.block(BOOLEAN, List.of(true, true, true, false, true, false, false, true, true, false));
        assertThat(slots(flags)).containsExactly(1, 1, 1, 0, 1, 0, 0, 1, 1, 0);
        assertThat(slots(flags.getRegion(3, 6))).containsExactly(0, 1, 0, 0, 1, 1);
        assertThat(slots(DictionaryBlock.create(3, flags, new int[] {9, 8, 5}))).containsExactly(0, 1, 0);
        assertThat(slots(RunLengthEncodedBlock.create(BOOLEAN, true, 3))).containsExactly(0, 0, 0);

        Keys sorted = Keys.of(BOOLEAN, flags.getRegion(5, 4));
        assertThat(sorted.firstAtLeast(0, 4, Keys.single(List.of(BOOLEAN), List.of(true)), 0)).isEqualTo(2);
    }

    @Test
    void testUnsortedSpanIsReported()
    {
        List<Generator> column = GENERATORS.subList(0, 1);
        List<KeySpan> spans = List.of(
                new KeySpan(keys(column, List.of(List.of(1L), List.of(9L))), 0, 2),
                new KeySpan(keys(column, List.of(List.of(2L), List.of(5L), List.of(4L), List.of(6L))), 0, 4));
        assertThatThrownBy(() -> new KeyAligner().align(spans, span -> new IllegalStateException("span " + span))).hasMessage("span 1");
    }

    @Test
    void testDomainMatcher()
    {
        Seeds.repeat(300, (_, random, _) -> {
            List<Range> ranges = new ArrayList<>();
            for (int i = random.nextInt(1, 5); i > 0; i--) {
                long low = random.nextInt(-40, 40);
                ranges.add(switch (random.nextInt(6)) {
                    case 0 -> Range.lessThan(BIGINT, low - 20);
                    case 1 -> Range.greaterThanOrEqual(BIGINT, low + 20);
                    case 2 -> Range.equal(BIGINT, low);
                    default -> Range.range(BIGINT, low, random.nextBoolean(), low + random.nextInt(1, 9), random.nextBoolean());
                });
            }
            Domain domain = Domain.create(ValueSet.ofRanges(ranges), false);
            long[] values = random.longs(100, -50, 50).toArray();
            int[] positions = KeySlots.sequence(values.length);
            int count = new DomainMatcher(domain).filter(new LongArrayBlock(values.length, Optional.empty(), values), positions, values.length);
            assertThat(Arrays.copyOf(positions, count))
                    .isEqualTo(IntStream.range(0, values.length).filter(row -> domain.includesNullableValue(values[row])).toArray());
        });
    }

    private static int[] slots(Block flags)
    {
        return Arrays.copyOf(KeySorter.sort(Keys.of(BOOLEAN, flags)).slots(), flags.getPositionCount());
    }

    private static Object randomBytes(Random random)
    {
        byte[] bytes = new byte[random.nextInt(11)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (random.nextInt(3) - 1);
        }
        return wrappedBuffer(bytes);
    }

    private static Keys keys(List<Generator> columns, List<List<Object>> rows)
    {
        List<Type> types = columns.stream().map(column -> column.type().storedType()).toList();
        return Keys.of(types, column -> {
            BlockBuilder builder = types.get(column).createBlockBuilder(null, rows.size());
            rows.forEach(row -> writeNativeValue(types.get(column), builder, row.get(column)));
            return builder.build();
        });
    }
}
