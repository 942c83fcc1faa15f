package dev.tidemark.writer;

import com.google.common.collect.Lists;
import dev.tidemark.format.TableName;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.KeyVersions;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Warehouse;
import io.airlift.slice.Slices;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ArrayBlock;
import io.trino.spi.block.Block;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.StandardErrorCode.EXCEEDED_LOCAL_MEMORY_LIMIT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.lang.Math.toIntExact;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The bounds on batches, buffers and rows, on tables that are several batches large once each row has its own values.
 */
final class TestMemoryBounds
{
    private static final long MB = 1 << 20;
    private static final long MAX_PAGE_BYTES = 12 * MB;
    private static final String TEXT = "x".repeat(100_000);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc", "avro"})
    void testSharedValueIsReadInSmallBatches(String format)
    {
        WrittenTable table = create("k INT, v STRING, list ARRAY<STRING>", "file.format=" + format);
        List<Change> rows = IntStream.range(0, 300).mapToObj(key -> insert(key, TEXT, Collections.nCopies(20, TEXT.substring(0, 5000)))).toList();
        table.with(rows);
        for (String column : List.of("v", "list")) {
            assertThat(TableRows.uncached(table.table()).pageBytes(column)).hasSizeBetween(3, 40).allMatch(bytes -> bytes < MAX_PAGE_BYTES);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc", "avro"})
    void testWideRowsAfterNarrowOnes(String format)
    {
        WrittenTable table = create("k INT, v STRING", "file.format=" + format);
        table.commit(table.prepare(IntStream.range(0, 8_000).mapToObj(key -> insert(key, key < 7_200 ? "narrow" : key + TEXT)).toList()));
        assertThat(TableRows.uncached(table.table()).pageBytes("v")).allMatch(bytes -> bytes < MAX_PAGE_BYTES);
    }

    @Test
    void testRunsShareAWindow()
    {
        WrittenTable table = create("k INT, v STRING", "primary-key=k", "bucket=1", "write-only=true");
        for (int run = 0; run < 20; run++) {
            writeRepeated(table, 70, TEXT, newSimpleAggregatedMemoryContext());
        }
        AtomicLong peak = new AtomicLong();
        Optimizer.Task task = Optimizer.compactions(table.table(), _ -> true).getFirst();
        table.commit(Optimizer.run(table.table(), task, WriteOptions.DEFAULT, watched(peak)));
        // The dictionary of each run holds the value once
        assertThat(peak.get()).isBetween(20L * TEXT.length(), 60 * MB);
    }

    @Test
    void testCachedAlignmentIsCutForWideColumns()
    {
        WrittenTable table = create("k INT, n INT, v STRING", "primary-key=k", "bucket=1", "write-only=true", "merge-engine=partial-update");
        table.commit(table.prepare(IntStream.range(0, 400).filter(key -> key % 7 != 0).mapToObj(key -> insert(key, null, key + TEXT)).toList()));
        table.commit(table.prepare(IntStream.range(0, 400).filter(key -> key % 3 == 0).mapToObj(key -> insert(key, key, null)).toList()));
        TableRows reader = new TableRows(table.table());
        assertThat(reader.pageBytes("n")).hasSizeLessThan(3);
        assertThat(reader.pageBytes("v")).allMatch(bytes -> bytes < MAX_PAGE_BYTES);
        assertSameRows("The aligned merge", reader.rows(), IntStream.range(0, 400)
                .filter(key -> key % 7 != 0 || key % 3 == 0)
                .mapToObj(key -> Change.row(key, key % 3 == 0 ? key : null, key % 7 != 0 ? key + TEXT : null))
                .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"primary-key=k", "bucket-key=k"})
    void testRunOfOneValueIsBufferedInSteps(String key)
    {
        WrittenTable table = create("k INT, v STRING", key, "bucket=1", "write-only=true", "write-buffer-size=16 mb");
        AtomicLong peak = new AtomicLong();
        writeRepeated(table, 1500, TEXT, watched(peak));
        // Without a key the rows go straight on to a file, whose dictionary holds the value once
        assertThat(peak.get()).isBetween(key.startsWith("primary") ? MB : TEXT.length(), 50 * MB);
        assertThat(table.files().stream().mapToLong(entry -> entry.file().rowCount()).sum()).isEqualTo(1500);
    }

    @Test
    void testLargePageIsRefusedWhole()
    {
        WrittenTable table = create("k INT NOT NULL, v STRING");
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            Block keys = PlainValues.block(INTEGER, LongStream.range(0, 300).mapToObj(key -> key < 299 ? key : null).toList());
            assertThatThrownBy(() -> writer.write(new Page(keys, repeated(TEXT, 300)))).hasMessageContaining("NULL value not allowed");
            assertThat(writer.prepare()).isEmpty();
        }
    }

    @Test
    void testRowBeyondTheLimitIsRefusedByName()
    {
        WrittenTable table = create("k INT, list ARRAY<STRING>");
        int items = toIntExact(Runtime.getRuntime().maxMemory() / 8 / TEXT.length() + 1);
        Page row = new Page(
                PlainValues.block(INTEGER, List.of(1L)), ArrayBlock.fromElementBlock(1, Optional.empty(), new int[] {0, items}, repeated(TEXT, items)));
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            assertThatThrownBy(() -> writer.write(row))
                    .hasMessageContainingAll("too large for table test.t", "column list", "the limit for a row is " + Heap.describe(Heap.BYTES / 8));
            table.write(writer, List.of(insert(2, List.of("small"))));
            table.commit(writer.prepare());
        }
        table.assertRows(List.of(Change.row(2, List.of("small"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc"})
    void testWriterOfThousandColumns(String format)
    {
        WrittenTable table = create(IntStream.range(0, 1000).mapToObj(column -> "c" + column + " BIGINT").collect(joining(", ")), "file.format=" + format);
        Block[] blocks = new Block[1000];
        Arrays.fill(blocks, PlainValues.block(BIGINT, LongStream.range(0, 500).map(row -> row % 50).boxed().toList()));
        AtomicLong peak = new AtomicLong();
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, watched(peak))) {
            for (int page = 0; page < 20; page++) {
                writer.write(new Page(blocks));
            }
            table.commit(writer.prepare());
        }
        assertThat(peak.get()).isLessThan(100 * MB);
        assertThat(table.files()).hasSize(1);
    }

    @Test
    void testBuffersFlushEarlyWhileOthersHoldTheBudget()
    {
        WrittenTable table = create("k INT, v STRING", "primary-key=k", "bucket=1", "write-only=true");
        whileCrowded(() -> writeRepeated(table, 400, TEXT, newSimpleAggregatedMemoryContext()));
        assertThat(table.files()).hasSizeBetween(2, 8);
    }

    @Test
    void testWriteThatCannotFitChangesNothing()
    {
        WrittenTable table = create("k INT, v STRING", "primary-key=k", "bucket=1", "write-buffer-size=1 mb");
        AggregatedMemoryContext memory = MemoryBudget.NODE.open(table.table().name(), bytes -> {
            if (bytes > 50 * MB) {
                throw new TrinoException(EXCEEDED_LOCAL_MEMORY_LIMIT, "Query exceeded its limit");
            }
        });
        assertThatThrownBy(() -> writeRepeated(table, 1, TEXT.repeat(200), memory))
                .hasMessageContainingAll("in column v of table test.t", "exceeded its limit");
        assertThat(table.orphans()).isEmpty();
        assertThat(memory.getBytes()).isZero();
    }

    @Test
    void testHistoryIsComparedInShares()
    {
        WrittenTable table = create("k INT, n INT, v STRING", "primary-key=k", "bucket=1", "write-only=true");
        table.commit(table.prepare(IntStream.range(0, 20).mapToObj(key -> insert(key, 0, key + TEXT)).toList()));
        table.commit(table.prepare(IntStream.range(10, 400).mapToObj(key -> insert(key, 1, key + TEXT)).toList()));
        table.commit(table.prepare(
                IntStream.range(0, 40).mapToObj(step -> step % 2 == 0 ? insert(10 * step, 2, "short") : Change.delete(10 * step, 0, "")).toList()));
        TableState last = TableState.resolve(table.table(), Version.LATEST);
        SplitReader reader = new SplitReader(new MergeCache(MB));
        TableDiff diff = TableDiff.of(TableState.resolve(table.table(), new Version.AtSnapshot(2)), last);
        KeyVersions versions = new KeyVersions(last);
        assertSameInShares(diff.columns(), 60, memory -> diff.read(
                table.table(), reader, getOnlyElement(diff.plan(table.table(), TupleDomain.all())), TupleDomain.all(), false, memory));
        // Versions are merged in key order, so they need no shares
        AtomicLong peak = new AtomicLong();
        AtomicLong rows = new AtomicLong();
        TableRows.drain(
                versions.read(reader, getOnlyElement(versions.plan(TupleDomain.all())), TupleDomain.all(), watched(peak)),
                page -> rows.addAndGet(page.getPositionCount()));
        assertThat(rows).hasValue(430);
        assertThat(peak.get()).isBetween(1L, 2 * HistoryLimits.DEFAULT.heldBytes());
    }

    private static void assertSameInShares(List<Field> columns, int count, Function<AggregatedMemoryContext, PageStream> opener)
    {
        Function<AtomicLong, List<List<Object>>> read = peak -> {
            List<List<Object>> rows = new ArrayList<>();
            TableRows.drain(opener.apply(watched(peak)), page -> PlainValues.rows(PlainValues.types(columns), page)
                    .forEach(row -> rows.add(List.copyOf(Lists.transform(row, Objects::hashCode)))));
            return rows;
        };
        AtomicLong wholePeak = new AtomicLong();
        List<List<Object>> whole = read.apply(wholePeak);
        assertThat(whole).hasSize(count);
        AtomicLong peak = new AtomicLong();
        whileCrowded(() -> assertSameRows("The read in shares", read.apply(peak), whole));
        assertThat(peak.get()).isLessThan(wholePeak.get() - 10 * MB);
    }

    // Other statements hold the buffers' whole part of the budget
    private static void whileCrowded(Runnable work)
    {
        List<AggregatedMemoryContext> others = IntStream.range(0, 100).mapToObj(_ -> MemoryBudget.NODE.open(new TableName("test", "other"))).toList();
        try {
            others.forEach(account -> account.newLocalMemoryContext("test").setBytes(Heap.BYTES / 6 / others.size()));
            work.run();
        }
        finally {
            others.forEach(AggregatedMemoryContext::close);
        }
    }

    private WrittenTable create(String columns, String... options)
    {
        return new WrittenTable(Warehouse.inFolder(directory).create("t", columns, options));
    }

    private static void writeRepeated(WrittenTable table, int rows, String value, AggregatedMemoryContext memory)
    {
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, memory)) {
            writer.write(new Page(PlainValues.block(INTEGER, LongStream.range(0, rows).boxed().toList()), repeated(value, rows)));
            table.commit(writer.prepare());
        }
    }

    private static Block repeated(String value, int count)
    {
        return RunLengthEncodedBlock.create(VARCHAR, Slices.utf8Slice(value), count);
    }

    private static AggregatedMemoryContext watched(AtomicLong peak)
    {
        return MemoryBudget.NODE.open(new TableName("test", "t"), bytes -> peak.accumulateAndGet(bytes, Math::max));
    }
}
