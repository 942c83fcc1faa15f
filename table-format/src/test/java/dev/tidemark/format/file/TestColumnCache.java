package dev.tidemark.format.file;

import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static org.assertj.core.api.Assertions.assertThat;

final class TestColumnCache
{
    private static final Block CHUNK = new LongArrayBlock(1000, Optional.empty(), new Random(1).longs(1000).toArray());
    // Room for ten stripes of one such chunk
    private static final long LIMIT = 95_000;

    private final ColumnCache cache = new ColumnCache(LIMIT);

    @Test
    void testPackingKeepsEveryValue()
    {
        Seeds.repeat(300, (_, random, _) -> {
            Type type = random.nextBoolean() ? BIGINT : INTEGER;
            int width = type.equals(BIGINT) ? Long.SIZE : Integer.SIZE;
            int bits = Math.min(width, List.of(1, 8, 9, 16, 17, 32, 33, 64).get(random.nextInt(8)));
            long least = List.of(0L, Long.MIN_VALUE, Long.MAX_VALUE, random.nextLong()).get(random.nextInt(4)) >> (Long.SIZE - width);
            long[] pool = random.longs(List.of(2, 256, 257, 2000).get(random.nextInt(4))).map(draw -> least + (draw >>> (Long.SIZE - bits))).toArray();
            double nulls = List.of(0.0, 0.3, 1.0).get(random.nextInt(3));
            List<Object> values = Stream.<Object>generate(() -> random.nextDouble() < nulls ? null : pool[random.nextInt(pool.length)] << -width >> -width)
                    .limit(random.nextInt(3, 3000))
                    .toList();
            Block block = PlainValues.block(type, values);
            block = random.nextInt(3) == 0 ? DictionaryBlock.create(2000, block, random.ints(2000, 0, values.size()).toArray()) : block;
            block = random.nextInt(3) == 0 ? block.getRegion(1, block.getPositionCount() - 1) : block;

            PackedBlock packed = PackedBlock.pack(block);
            int from = random.nextInt(block.getPositionCount());
            int count = block.getPositionCount() - from;
            int[] some = IntStream.range(0, count).filter(row -> row == count / 2 || random.nextBoolean()).toArray();
            assertThat(values(type, packed.rows(from, null, count))).isEqualTo(values(type, block.getRegion(from, count)));
            assertThat(values(type, packed.rows(from, some, some.length)))
                    .isEqualTo(values(type, block.getRegion(from, count).copyPositions(some, 0, some.length)));
        });
    }

    @Test
    void testNumbersTakeTheBytesOfTheirSpread()
    {
        assertThat(bytesPerValue(row -> 1_700_000_000_000L + row % 200)).isEqualTo(1);
        assertThat(bytesPerValue(row -> 1_700_000_000_000L + row)).isEqualTo(2);
        assertThat(bytesPerValue(row -> row * 1000L)).isEqualTo(4);
        assertThat(bytesPerValue(row -> Double.doubleToLongBits(row % 50 / 100.0))).isEqualTo(1);
        assertThat(bytesPerValue(row -> Double.doubleToLongBits(row / 100.0))).isEqualTo(8);
    }

    @Test
    void testOneLargeScanPushesNothingOut()
    {
        assertThat(scan("dashboard", 6)).isZero();
        assertThat(scan("export", 100)).isZero();
        assertThat(scan("dashboard", 6)).isEqualTo(6);
    }

    @Test
    void testRepeatedScanKeepsThePartThatFits()
    {
        ColumnCache large = new ColumnCache(30 * LIMIT);
        scan(large, "table", 400);
        long kept = scan(large, "table", 400);
        assertThat(kept).isBetween(300L, 330L);
        assertThat(scan(large, "table", 400)).isEqualTo(kept);
        assertThat(large.evictions()).isZero();
    }

    @Test
    void testNewWorkReplacesOldAtItsSecondRequest()
    {
        scan("old", 10);
        assertThat(List.of(scan("new", 4), scan("new", 4), scan("new", 4))).containsExactly(0L, 0L, 4L);
        assertThat(cache.evictions()).isEqualTo(4);
        assertThat(cache.bytes()).isBetween(LIMIT * 9 / 10, LIMIT);
    }

    @Test
    void testSharedDictionaryCountsOnce()
    {
        ColumnCache.Lease lease = cache.lease(new ColumnCache.Key("file", 0, BIGINT, 0));
        for (int chunk = 0; chunk < ColumnCache.STRIPE_CHUNKS; chunk++) {
            lease.offer(chunk, DictionaryBlock.create(100, CHUNK, new int[100]));
        }
        assertThat(cache.bytes()).isBetween(CHUNK.getRetainedSizeInBytes(), 2 * CHUNK.getRetainedSizeInBytes());
    }

    private long scan(String file, int stripes)
    {
        long hits = scan(cache, file, stripes);
        assertThat(cache.bytes()).isLessThanOrEqualTo(LIMIT);
        return hits;
    }

    private static long scan(ColumnCache cache, String file, int stripes)
    {
        long before = cache.hits();
        for (int stripe = 0; stripe < stripes; stripe++) {
            ColumnCache.Lease lease = cache.lease(new ColumnCache.Key(file, 0, BIGINT, stripe));
            if (lease.get(0) == null && lease.hasRoom(CHUNK.getPositionCount())) {
                lease.offer(0, CHUNK);
            }
        }
        return cache.hits() - before;
    }

    private static long bytesPerValue(IntToLongFunction value)
    {
        return PackedBlock.pack(new LongArrayBlock(8000, Optional.empty(), IntStream.range(0, 8000).mapToLong(value).toArray())).retainedBytes() / 8000;
    }

    private static List<Object> values(Type type, Block block)
    {
        return IntStream.range(0, block.getPositionCount()).mapToObj(row -> PlainValues.read(type, block, row)).toList();
    }
}
