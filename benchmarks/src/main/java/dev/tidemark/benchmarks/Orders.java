package dev.tidemark.benchmarks;

import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.base.Strings.padStart;

/**
 * Seeded rows of the order table.
 */
final class Orders
{
    static final int QUANTITIES = 10_000;

    private static final long START_MILLIS = 1_767_225_600_000L;
    private static final List<BinaryString> PLANTS = names("PLANT-", 20);
    // Of every 20, in the skewed shape
    private static final int ORDERS_OF_LARGEST_PLANT = 15;
    private static final List<BinaryString> PRODUCTS = names("SKU-", 5_000);
    private static final List<BinaryString> WAREHOUSES = names("WH-", 200);
    private static final List<BinaryString> STATUSES = Stream.of("CREATED", "RELEASED", "RUNNING", "STOPPED", "FINISHED", "SHIPPED")
            .map(BinaryString::fromString)
            .toList();

    private final Shape shape;
    private final SplittableRandom random;
    private long sequence;

    Orders(Shape shape, long seed)
    {
        this(shape, seed, 0);
    }

    /**
     * @param sequence the number before that of the first row
     */
    Orders(Shape shape, long seed, long sequence)
    {
        this.sequence = sequence;
        this.shape = shape;
        this.random = new SplittableRandom(seed);
    }

    SplittableRandom random()
    {
        return random;
    }

    GenericRow row(long key)
    {
        sequence++;
        return GenericRow.of(
                shape == Shape.TEXT_KEY ? BinaryString.fromString("PO-2026-" + padStart(Long.toString(key), 9, '0')) : (Object) key,
                plantOf(key),
                pick(PRODUCTS),
                random.nextLong(1_000_000),
                random.nextInt(QUANTITIES),
                sequence,
                pick(STATUSES),
                random.nextInt(500),
                random.nextLong(QUANTITIES),
                random.nextInt(100_000) / 100.0,
                sequence,
                pick(WAREHOUSES),
                Decimal.fromUnscaledLong(random.nextLong(10_000_000), 12, 2),
                BinaryString.fromString("batch " + Long.toString(random.nextLong(1L << 40), 36)),
                Timestamp.fromEpochMillis(START_MILLIS + key * 1_000 + random.nextInt(86_400_000)),
                sequence);
    }

    /**
     * A row that has only its key and one run of columns.
     */
    GenericRow partialRow(long key, Column first, Column last)
    {
        GenericRow row = row(key);
        for (int column = 1; column < row.getFieldCount(); column++) {
            if (column < first.ordinal() || column > last.ordinal()) {
                row.setField(column, null);
            }
        }
        return row;
    }

    private BinaryString plantOf(long key)
    {
        int plant = (int) (key % PLANTS.size());
        return PLANTS.get(shape == Shape.SKEWED && plant < ORDERS_OF_LARGEST_PLANT ? 0 : plant);
    }

    private BinaryString pick(List<BinaryString> values)
    {
        return values.get(random.nextInt(values.size()));
    }

    private static List<BinaryString> names(String prefix, int count)
    {
        return IntStream.range(0, count).mapToObj(number -> BinaryString.fromString("%s%04d".formatted(prefix, number))).toList();
    }
}
