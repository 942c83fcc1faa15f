package dev.tidemark.format.file;

import dev.tidemark.format.file.open.ColumnFiles;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.MemoryFiles;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoInput;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.TrinoInputStream;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.lang.Math.min;
import static java.lang.Math.toIntExact;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * What the Parquet reader asks of a remote store. The module {@code conformance} runs these tests again on a file that Paimon wrote.
 */
@TestInstance(PER_CLASS)
public class TestRemoteReads
{
    private static final int ROWS = 150_000;
    private static final int SMALL_COLUMNS = 4;
    private static final String COLUMNS = "n BIGINT, a INT, b INT, c INT, text STRING, list ARRAY<BIGINT>";

    private final List<Field> fields = Definitions.fields(COLUMNS);
    private byte[] content;

    @BeforeAll
    void writeFile()
    {
        List<List<Object>> rows = IntStream.range(0, ROWS).mapToObj(n -> fields.stream().map(field -> value(field.id(), n)).toList()).toList();
        content = write(COLUMNS, rows, "file.compression=none", "parquet.page.row.count.limit=3000", "parquet.block.size=14000000");
    }

    protected byte[] write(String columns, List<List<Object>> rows, String... options)
    {
        return MemoryFiles.write(FileFormat.PARQUET, Definitions.fields(columns), rows, options);
    }

    @Test
    void testScanFetchesEachByteOnceAndAhead()
    {
        RemoteFile remote = new RemoteFile(content);
        FooterCache footers = new FooterCache(new MetadataCache(1 << 20), "file");
        read(remote, fields, footers, RoaringBitmap.bitmapOf(0));
        remote.requests.clear();

        read(remote, fields, footers, RoaringBitmap.bitmapOfRange(0, ROWS));
        assertThat(remote.requests).hasSizeBetween(4, 30).allMatch(Request::ahead);
        assertThat(remote.bytes()).isBetween(remote.length() * 99 / 100, remote.length());
    }

    @Test
    void testSmallColumnsShareARequest()
    {
        RemoteFile remote = new RemoteFile(content);
        read(remote, fields.subList(1, SMALL_COLUMNS), FooterCache.NONE, RoaringBitmap.bitmapOfRange(0, ROWS));
        // the footer, and one for each row group
        assertThat(remote.requests).hasSize(3);
    }

    @Test
    void testLookupFetchesOnlyItsPages()
    {
        RemoteFile remote = new RemoteFile(content);
        FooterCache footers = new FooterCache(new MetadataCache(1 << 20), "file");
        for (long key : List.of(20_000L, 77_777L, 149_999L)) {
            remote.requests.clear();
            RoaringBitmap candidates;
            try (ColumnFile file = open(remote, fields, footers, newSimpleAggregatedMemoryContext())) {
                candidates = file.candidateRows(TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, key))));
            }
            assertThat(candidates.contains((int) key)).isTrue();
            // the footer and the page indexes, once
            assertThat(remote.requests).hasSize(key == 20_000 ? 2 : 0);

            remote.requests.clear();
            read(remote, fields, footers, candidates);
            assertThat(remote.requests).allMatch(Request::ahead);
            assertThat(remote.bytes()).isLessThan(remote.length() / 5);
        }
    }

    /**
     * What is expected is a hint, so reading other rows is right too.
     */
    @Test
    void testRandomReads()
    {
        List<FooterCache> caches = Stream.of(0, 2 << 20, 64 << 20)
                .map(bytes -> new FooterCache(new MetadataCache(0), new ColumnCache(bytes), "file"))
                .toList();
        Seeds.repeat(40, (_, random, _) -> {
            RoaringBitmap expected = someRows(random);
            RoaringBitmap rows = random.nextBoolean() ? expected : someRows(random);
            AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
            try (ColumnFile file = open(new RemoteFile(content), fields, caches.get(random.nextInt(caches.size())), memory)) {
                file.expect(expected);
                check(file, fields, rows, random.nextBoolean(), () -> random.nextInt(4) > 0);
            }
            assertThat(memory.getBytes()).isZero();
        });
    }

    @Test
    void testCachedColumnsAreNotFetchedAgain()
    {
        RemoteFile remote = new RemoteFile(content);
        FooterCache caches = new FooterCache(new MetadataCache(1 << 20), new ColumnCache(64 << 20), "file");
        RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, ROWS);
        read(remote, fields.subList(SMALL_COLUMNS, SMALL_COLUMNS + 1), caches, all);
        remote.requests.clear();

        read(remote, fields.subList(0, SMALL_COLUMNS + 1), caches, all);
        assertThat(remote.requests).isNotEmpty().allMatch(Request::ahead);
        assertThat(remote.bytes()).isLessThan(remote.length() / 5);

        remote.down = true;
        read(remote, fields.subList(0, SMALL_COLUMNS + 1), caches, all);
    }

    @Test
    void testFetchingAheadStartsBeforeAnyRead()
    {
        RemoteFile remote = new RemoteFile(content);
        try (ColumnFile file = open(remote, fields, FooterCache.NONE, newSimpleAggregatedMemoryContext())) {
            long footer = file.bytesRead();
            file.fetchAhead();
            assertThat(file.bytesRead()).isGreaterThan(footer + remote.length() / 10);
            check(file, fields, RoaringBitmap.bitmapOfRange(0, ROWS), false, () -> true);
        }
        assertThat(remote.bytes()).isLessThan(remote.length() * 101 / 100);
    }

    @Test
    void testWideFileIsNotFetchedWhole()
    {
        List<Field> columns = IntStream.range(0, 1000).mapToObj(column -> new Field(column, "c" + column, DataType.of(TypeKind.BIGINT))).toList();
        Block[] blocks = new Block[columns.size()];
        Arrays.fill(blocks, new LongArrayBlock(10_000, Optional.empty(), LongStream.range(0, 10_000).toArray()));
        byte[] bytes = MemoryFiles.writePages(
                FileFormat.PARQUET, columns, List.of(new Page(blocks)), "file.compression=none", "parquet.enable.dictionary=false");
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        try (ColumnFile file = ColumnFiles.open(new RemoteFile(bytes), FileFormat.PARQUET, columns, Options.EMPTY, memory)) {
            assertThat(BIGINT.getLong(file.read(7, 1).column(999), 0)).isEqualTo(7);
            assertThat(memory.getBytes()).isLessThan(bytes.length * 3L / 4);
        }
    }

    @Test
    void testFailedFetchNamesTheFile()
    {
        RemoteFile remote = new RemoteFile(content);
        try (ColumnFile file = open(remote, fields, FooterCache.NONE, newSimpleAggregatedMemoryContext())) {
            remote.down = true;
            assertThatThrownBy(() -> file.read(0, 1).column(0))
                    .hasMessageStartingWith("Cannot read s3://lake/file: ")
                    .hasMessageEndingWith("the store is down");
        }
    }

    private static RoaringBitmap someRows(Random random)
    {
        RoaringBitmap rows = new RoaringBitmap();
        int gap = 1 << random.nextInt(10, 18);
        for (long start = random.nextInt(gap); start < ROWS; start += random.nextInt(1, gap)) {
            rows.add(start, min(ROWS, start + random.nextInt(1, 400)));
        }
        return rows;
    }

    private static void read(RemoteFile remote, List<Field> columns, FooterCache footers, RoaringBitmap rows)
    {
        try (ColumnFile file = open(remote, columns, footers, newSimpleAggregatedMemoryContext())) {
            file.expect(rows);
            check(file, columns, rows, false, () -> true);
        }
    }

    private static void check(ColumnFile file, List<Field> columns, RoaringBitmap rows, boolean acrossRowGroups, BooleanSupplier load)
    {
        for (int start = (int) rows.nextValue(0); start >= 0; ) {
            int count = (int) min(acrossRowGroups ? ColumnFile.MAX_BATCH_ROWS : file.batchRows(start), rows.nextAbsentValue(start) - start);
            ColumnBatch batch = file.read(start, count);
            for (int column = 0; column < columns.size(); column++) {
                Field field = columns.get(column);
                for (int row : load.getAsBoolean() ? new int[] {0, count / 2, count - 1} : new int[0]) {
                    assertThat(PlainValues.read(field.type().storedType(), batch.column(column), row)).isEqualTo(value(field.id(), start + row));
                }
            }
            start = (int) rows.nextValue(start + count);
        }
    }

    private static ColumnFile open(RemoteFile remote, List<Field> columns, FooterCache footers, AggregatedMemoryContext memory)
    {
        return ColumnFiles.open(remote, FileFormat.PARQUET, columns, Options.EMPTY, OptionalInt.of(ROWS), footers, memory);
    }

    private static Object value(int column, long n)
    {
        return switch (column) {
            case 0 -> n;
            case SMALL_COLUMNS -> n % 11 == 0 ? null : Long.toString(n * 0x9E3779B97F4A7C15L).repeat(6);
            case SMALL_COLUMNS + 1 -> LongStream.range(n, n + n % 3).boxed().toList();
            default -> n % (7 * column);
        };
    }

    /**
     * @param ahead whether the reading thread did not have to make it itself
     */
    private record Request(int length, boolean ahead) {}

    private static final class RemoteFile
            implements TrinoInputFile
    {
        final List<Request> requests = new CopyOnWriteArrayList<>();
        volatile boolean down;

        private final Thread reader = Thread.currentThread();
        private final byte[] content;

        RemoteFile(byte[] content)
        {
            this.content = content;
        }

        long bytes()
        {
            return requests.stream().mapToLong(Request::length).sum();
        }

        @Override
        public TrinoInput newInput()
        {
            return new TrinoInput()
            {
                @Override
                public void readFully(long position, byte[] buffer, int offset, int length)
                        throws IOException
                {
                    if (down) {
                        throw new IOException("the store is down");
                    }
                    requests.add(new Request(length, Thread.currentThread() != reader));
                    System.arraycopy(content, toIntExact(position), buffer, offset, length);
                }

                @Override
                public int readTail(byte[] buffer, int offset, int length)
                {
                    throw new UnsupportedOperationException();
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public TrinoInputStream newStream()
        {
            throw new UnsupportedOperationException();
        }

        @Override
        public long length()
        {
            return content.length;
        }

        @Override
        public Instant lastModified()
        {
            return Instant.EPOCH;
        }

        @Override
        public boolean exists()
        {
            return true;
        }

        @Override
        public Location location()
        {
            return Location.of("s3://lake/file");
        }
    }
}
