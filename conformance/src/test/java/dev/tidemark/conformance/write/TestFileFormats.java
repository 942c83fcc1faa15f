package dev.tidemark.conformance.write;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonValues;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.RandomValues;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.WrittenTable;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.writer.TableRows.assertSameRows;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each format in both directions: what Paimon writes Tidemark reads, and what Tidemark writes both read.
 */
final class TestFileFormats
{
    private static final String COMMON_COLUMNS =
            """
            b BOOLEAN, t TINYINT, s SMALLINT, i INT NOT NULL, l BIGINT, f FLOAT, d DOUBLE, m1 DECIMAL(5, 2), m2 DECIMAL(18, 3), \
            m3 DECIMAL(19, 0), m4 DECIMAL(38, 10),
            v STRING, w VARCHAR(40) NOT NULL, y BYTES, day DATE, tm TIME(3), t0 TIMESTAMP(0), t3 TIMESTAMP(3), t6 TIMESTAMP(6),
            z3 TIMESTAMP(3) WITH LOCAL TIME ZONE, z6 TIMESTAMP(6) WITH LOCAL TIME ZONE, a ARRAY<ARRAY<INT NOT NULL>>, ms MAP<STRING, TIMESTAMP(3)>,
            mi MAP<INT, ARRAY<STRING>>, r ROW<x INT NOT NULL, y ROW<z TIME(0), u ARRAY<ROW<a BOOLEAN, b DECIMAL(30, 2)>>>>""".replace('\n', ' ');
    private static final String NANOSECOND_COLUMNS = ", t9 TIMESTAMP(9), z9 TIMESTAMP(9) WITH LOCAL TIME ZONE";

    @TempDir
    static Path directory;

    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testEveryType(FileFormat format)
    {
        PaimonTable table = create(
                COMMON_COLUMNS + (format == FileFormat.AVRO ? "" : NANOSECOND_COLUMNS),
                "file.format=" + format.suffix(),
                "parquet.page.row.count.limit=70",
                "parquet.block.size=20000");
        RandomValues values = new RandomValues(Seeds.random());
        List<org.apache.paimon.types.DataType> types = table.load().rowType().getFieldTypes();
        assertBothWays(table, Stream.generate(() -> types.stream().map(values::next).toList()).limit(600).toList());
    }

    @ParameterizedTest
    @CsvSource({
            "parquet,none", "parquet,snappy", "parquet,gzip", "parquet,lz4", "orc,none", "orc,snappy", "orc,zlib", "orc,lz4", "avro,null", "avro,snappy",
            "avro,deflate", "avro,bzip2",
    })
    void testCompression(String format, String compression)
    {
        assertBothWays(create("n BIGINT, v STRING", "file.format=" + format, "file.compression=" + compression), IntStream.range(0, 50)
                .mapToObj(n -> row(n, "value ".repeat(n * n)))
                .toList());
    }

    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testExtremeValues(FileFormat format)
    {
        PaimonTable table = create(
                "l BIGINT, d DOUBLE, f FLOAT, m DECIMAL(38, 0), day DATE, t TIMESTAMP(6), z TIMESTAMP(6) WITH LOCAL TIME ZONE",
                "file.format=" + format.suffix());
        BigDecimal widest = new BigDecimal("9".repeat(38));
        List<List<Object>> rows = new ArrayList<>();
        for (String time : List.of(
                "1969-12-31T23:59:58.000500",
                "1969-12-31T23:59:58.5",
                "1969-12-31T23:59:59.000001",
                "1901-02-03T04:05:06.789012",
                "9999-12-31T23:59:59.999999")) {
            LocalDateTime wallClock = LocalDateTime.parse(time);
            rows.add(row(Long.MIN_VALUE, Double.NaN, -0.0f, widest, wallClock.toLocalDate(), wallClock, wallClock.toInstant(UTC)));
        }
        rows.add(row(Long.MAX_VALUE, Double.NEGATIVE_INFINITY, Float.NaN, widest.negate(), LocalDate.of(1, 1, 1), null, null));
        assertBothWays(table, rows);
    }

    /**
     * Deltas overflow between extreme values, and some pages have nothing but nulls.
     */
    @Test
    void testIntegersAsDeltas()
    {
        PaimonTable table = create(
                "t TINYINT, s SMALLINT, i INT, l BIGINT, m1 DECIMAL(9, 2), m2 DECIMAL(18, 3), day DATE, tm TIME(3), t3 TIMESTAMP(3), t6 TIMESTAMP(6), "
                        + "z TIMESTAMP(6) WITH LOCAL TIME ZONE, a ARRAY<BIGINT>",
                "parquet.writer.version=v2",
                "parquet.enable.dictionary=false",
                "parquet.page.row.count.limit=500");
        RandomValues values = new RandomValues(Seeds.random());
        List<org.apache.paimon.types.DataType> types = table.load().rowType().getFieldTypes();
        LocalDateTime start = LocalDateTime.parse("2024-01-01T00:00:00");
        List<List<Object>> rows = new ArrayList<>();
        // The first page decides on the encoding
        for (int n = 0; n < 500; n++) {
            LocalDateTime time = start.plusSeconds(n);
            rows.add(row(
                    (byte) n,
                    (short) n,
                    n,
                    (long) n,
                    BigDecimal.valueOf(n, 2),
                    BigDecimal.valueOf(n, 3),
                    start.toLocalDate().plusDays(n),
                    time.toLocalTime(),
                    time,
                    time,
                    time.toInstant(UTC),
                    List.of((long) n)));
        }
        rows.addAll(Collections.nCopies(501, Collections.nCopies(types.size(), null)));
        Stream.generate(() -> types.stream().map(values::next).toList()).limit(1000).forEach(rows::add);
        assertBothWays(table, rows);
    }

    @Test
    void testTypesOfParquetAlone()
    {
        PaimonTable table = create("s MULTISET<STRING>, t TIMESTAMP(9)");
        assertBothWays(table, List.of(row(Map.of("a", 2L), LocalDateTime.parse("1960-01-01T01:02:03.456789012")), row(null, null), row(Map.of(), null)));

        PaimonTable variants = create("n INT, v VARIANT").commit(insert(1, "{\"a\":[1,\"x\"]}"), insert(2, null));
        List<List<Object>> written = variants.rows();
        variants.commit(insert(3, "7"));
        new WrittenTable(variants.tidemark()).compact();
        assertThat(new WrittenTable(variants.tidemark()).files()).hasSize(1);
        assertThat(variants.rows()).hasSize(3).containsAll(written);
    }

    /**
     * The dictionary of the text fills up in the middle of the column chunk, and whole pages of it are null.
     */
    @ParameterizedTest
    @ValueSource(strings = {"v1", "v2"})
    void testPaimonFiltersByThePageIndex(String version)
            throws IOException
    {
        PaimonTable table = create("n BIGINT, v STRING, m DECIMAL(30, 0)", "parquet.page.row.count.limit=500", "parquet.writer.version=" + version);
        List<List<Object>> rows = IntStream.range(0, 12_000)
                .mapToObj(n -> row(n, n / 1000 == 3 ? null : "é".repeat(n % 2 == 0 ? 1 : 300) + n / 4, BigDecimal.valueOf(n - 6000L)))
                .toList();
        new WrittenTable(table.tidemark()).write(rows.stream().map(row -> insert(row.toArray())).toArray(Change[]::new));
        table.assertRows(rows);

        FileStoreTable loaded = table.load();
        for (int column = 0; column < 3; column++) {
            for (int n : List.of(1, 5_998, 11_999)) {
                int filtered = column;
                Object wanted = rows.get(n).get(column);
                ReadBuilder read = loaded.newReadBuilder()
                        .withFilter(new PredicateBuilder(loaded.rowType()).equal(column, PaimonValues.toPaimon(loaded.rowType().getTypeAt(column), wanted)));
                List<List<Object>> found = new ArrayList<>();
                try (RecordReader<InternalRow> reader = read.newRead().createReader(read.newScan().plan())) {
                    reader.forEachRemaining(record -> found.add(PaimonValues.fromRow(loaded.rowType(), record)));
                }
                assertThat(found).containsAll(rows.stream().filter(row -> wanted.equals(row.get(filtered))).toList());
                if (column != 1) {
                    assertThat(found).hasSizeLessThanOrEqualTo(500);
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "orc"})
    void testSharedValueOfPaimonIsReadInSmallBatches(String format)
    {
        String text = "x".repeat(100_000);
        PaimonTable table = create("k INT, v STRING, list ARRAY<STRING>", "file.format=" + format)
                .commit(IntStream.range(0, 300).mapToObj(key -> insert(key, text, Collections.nCopies(20, text.substring(0, 5000)))).toList());
        for (String column : List.of("v", "list")) {
            assertThat(TableRows.uncached(table.tidemark()).pageBytes(column)).hasSizeBetween(3, 40).allMatch(bytes -> bytes < 12 << 20);
        }
    }

    private static void assertBothWays(PaimonTable table, List<List<Object>> rows)
    {
        List<Change> changes = rows.stream().map(row -> new Change(RowKind.INSERT, row)).toList();
        WrittenTable tidemark = new WrittenTable(table.tidemark());
        tidemark.commit(tidemark.prepare(changes));
        table.assertRows(rows);
        table.overwrite(changes.toArray(Change[]::new));
        assertSameRows("Tidemark's read of Paimon's file", new TableRows(table.tidemark()).rows(), rows);
    }

    private static PaimonTable create(String columns, String... options)
    {
        return new PaimonWarehouse(directory).create("t" + UUID.randomUUID().toString().replace("-", ""), columns, options);
    }
}
