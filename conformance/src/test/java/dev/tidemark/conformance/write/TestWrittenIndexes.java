package dev.tidemark.conformance.write;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.ObjectArrays;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonValues;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.conformance.RandomValues;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.reader.evolution.DataFiles;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.writer.TableRows;
import dev.tidemark.writer.WrittenTable;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fileindex.FileIndexFormat;
import org.apache.paimon.fs.ByteArraySeekableStream;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.trino.sql.Sql.SQL;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Tidemark writes indexes, and both readers skip by them. The tables have no statistics in manifests. The values are those with odd numbers,
 * so one with an even number is within the bounds of a Parquet file, and only an index can rule it out.
 */
final class TestWrittenIndexes
{
    private static final String COLUMNS = "a TINYINT, b SMALLINT, c INT, d BIGINT, e STRING, f DATE, g TIME(0), h TIMESTAMP(3), "
            + "i TIMESTAMP(6) WITH LOCAL TIME ZONE, j FLOAT, k DOUBLE";
    private static final String NAMES = "a,b,c,d,e,f,g,h,i,j,k";
    private static final List<Integer> PRESENT = List.of(-39, -1, 7, 37);
    private static final int ABSENT = 8;

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
            "bitmap, version=1, 1 b, avro",
            "bitmap, index-block-size=100 b, 1 mb, avro",
            "bitmap, version=2, 1 b, parquet",
            "bloom-filter, fpp=0.0001, 1 mb, avro",
    })
    @Tag("long")
    void testBothReadersSkip(String kind, String setting, String threshold, String format)
            throws IOException
    {
        List<String> options = Lists.newArrayList(
                "file.format=" + format, "file-index.%s.columns=%s".formatted(kind, NAMES), "file-index.in-manifest-threshold=" + threshold);
        Splitter.on(',').split(NAMES).forEach(name -> options.add("file-index.%s.%s.%s".formatted(kind, name, setting)));
        PaimonTable table = create("t", COLUMNS, options);
        WrittenTable written = new WrittenTable(table.tidemark()).with(rows(table, 0, 30)).with(rows(table, 30, 60)).compact();
        assertThat(Iterables.getOnlyElement(written.files()).file().embeddedIndex().isPresent()).isEqualTo(threshold.equals("1 mb"));

        RowType type = table.load().rowType();
        PredicateBuilder filters = new PredicateBuilder(type);
        List<List<Object>> all = table.rows();
        boolean exact = kind.equals("bitmap");
        for (int column = 0; column < type.getFieldCount(); column++) {
            int channel = column;
            DataType columnType = type.getTypeAt(column);
            for (int number : PRESENT) {
                Object value = RandomValues.numbered(columnType, number);
                List<List<Object>> matches = all.stream().filter(row -> value.equals(row.get(channel))).toList();
                assertThat(matches).isNotEmpty();
                assertThat(paimonRead(table, filters.equal(column, PaimonValues.toPaimon(columnType, value)))).isEqualTo(exact ? matches : all);
                assertThat(tidemarkRead(table, column, value)).containsAll(matches);
            }
            Object absent = RandomValues.numbered(columnType, ABSENT);
            assertThat(paimonRead(table, filters.equal(column, PaimonValues.toPaimon(columnType, absent)))).as("%s", columnType).isEmpty();
            assertThat(tidemarkRead(table, column, absent)).as("%s", columnType).isEmpty();
            List<List<Object>> nulls = all.stream().filter(row -> row.get(channel) == null).toList();
            assertThat(paimonRead(table, filters.isNull(column))).isEqualTo(exact ? nulls : all);
            assertThat(paimonRead(table, filters.isNotNull(column))).hasSize(all.size() - (exact ? nulls.size() : 0));
        }
    }

    @Test
    void testSameBytesAsPaimon()
            throws IOException
    {
        // Paimon orders bitmaps by the hashes of their values, so only those of one value, or of single rows, can be compared
        List<String> options = Lists.newArrayList(
                "file-index.in-manifest-threshold=1 mb",
                "file-index.bloom-filter.columns=b,c,t,m[red],m[blue]",
                "file-index.bloom-filter.m[red].fpp=0.01",
                "file-index.bitmap.columns=c,f,m[red]");
        Stream.of("b", "c", "t", "m").forEach(name -> options.add("file-index.bloom-filter.%s.items=100".formatted(name)));
        String columns = "b BYTES, c CHAR(4), t TIMESTAMP(9), f BOOLEAN, m MAP<STRING, INT>";
        List<Change> rows = IntStream.range(0, 20)
                .mapToObj(row -> Change.insert(
                        utf8Slice("b" + row),
                        "c" + row,
                        LocalDateTime.of(1969, 1, 1, 0, 0, row, 1001 * row),
                        row < 2 ? null : true,
                        row < 2 ? null : Map.of(row < 4 ? "green" : "red", (long) row)))
                .toList();
        PaimonTable theirs = create("theirs", columns, options).commit(rows);
        PaimonTable ours = create("ours", columns, options);
        new WrittenTable(ours.tidemark()).with(rows);
        assertThat(sections(ours)).hasSize(8).isEqualTo(sections(theirs));
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet.enable.dictionary=false", "parquet.page.row.count.limit=20"})
    void testParquetBloomFilters(String option)
            throws IOException
    {
        List<String> options = Lists.newArrayList("parquet.bloom.filter.enabled=true", "parquet.bloom.filter.enabled#b=false", option);
        Splitter.on(',').split(NAMES).forEach(name -> options.add("parquet.bloom.filter.fpp#%s=0.0001".formatted(name)));
        PaimonTable table = create("t", COLUMNS, options);
        // Each row comes four times running, so that a dictionary pays
        new WrittenTable(table.tidemark()).with(rows(table, 0, 60).stream().flatMap(row -> Collections.nCopies(4, row).stream()).toList());

        RowType type = table.load().rowType();
        PredicateBuilder filters = new PredicateBuilder(type);
        List<List<Object>> all = table.rows();
        for (int column = 0; column < type.getFieldCount(); column++) {
            int channel = column;
            DataType columnType = type.getTypeAt(column);
            for (int number : PRESENT) {
                Object value = RandomValues.numbered(columnType, number);
                List<List<Object>> matches = all.stream().filter(row -> value.equals(row.get(channel))).toList();
                assertThat(paimonRead(table, filters.equal(column, PaimonValues.toPaimon(columnType, value)))).containsAll(matches);
                assertThat(tidemarkRead(table, column, value)).containsAll(matches);
            }
            String name = type.getFieldNames().get(column);
            Object absent = RandomValues.numbered(columnType, ABSENT);
            if ("abcdef".contains(name)) {
                assertThat(tidemarkRead(table, column, absent).isEmpty()).as(name).isEqualTo(!name.equals("b"));
            }
            // Paimon also skips by dictionaries
            if (option.contains("dictionary") && "abcdefjk".contains(name)) {
                Predicate filter = filters.equal(column, PaimonValues.toPaimon(columnType, absent));
                assertThat(paimonRead(table, filter).isEmpty()).as(name).isEqualTo(!name.equals("b"));
            }
        }
    }

    @Test
    void testExampleOfTheManual()
    {
        SQL.run(
                """
                CREATE TABLE scans (serial varchar, station varchar, batch bigint)
                WITH (extra_options = ARRAY[
                    'file-index.bloom-filter.columns=serial', 'file-index.bloom-filter.serial.fpp=0.01',
                    'file-index.bitmap.columns=station',
                    'parquet.bloom.filter.enabled#batch=true'])
                """);
        SQL.run("INSERT INTO scans VALUES ('S-1', 'cut', 1), ('S-9', 'weld', 9)");
        SQL.run("INSERT INTO scans VALUES ('S-2', 'cut', 2), ('S-5', 'paint', 5), ('S-8', 'weld', 8)");
        // Every value is within the bounds of both files
        Map.of("serial = 'S-5'", 3L, "station = 'paint'", 1L, "batch = 5", 3L).forEach((filter, rowsRead) -> {
            String query = "SELECT * FROM scans WHERE " + filter;
            assertThat(SQL.rows(query)).containsExactly(Change.row("S-5", "paint", 5));
            assertThat(SQL.info(query).getQueryStats().getPhysicalInputPositions()).as(filter).isLessThanOrEqualTo(rowsRead);
        });
        SQL.fails("ALTER TABLE scans SET PROPERTIES extra_options = ARRAY['file-index.bloom-filter.serial.fpp=2']").hasMessageContaining("between 0 and 1");
        SQL.fails("ALTER TABLE scans SET PROPERTIES extra_options = ARRAY['parquet.bloom.filter.enabled#batch=yes']").hasMessageContaining("#batch");
    }

    private PaimonTable create(String name, String columns, List<String> options)
    {
        return new PaimonWarehouse(directory).create(name, columns, ObjectArrays.concat(options.toArray(String[]::new), "metadata.stats-mode=none"));
    }

    // The numbers go from -39 to 37, and then up to 1 again. Every other column has one null, and the rest have two.
    private static List<Change> rows(PaimonTable table, int from, int to)
    {
        List<DataType> types = table.load().rowType().getFieldTypes();
        return IntStream.range(from, to)
                .mapToObj(row -> Change.insert(IntStream.range(0, types.size())
                        .mapToObj(column -> row >= 58 + column % 2 ? null : RandomValues.numbered(types.get(column), row % 39 * 2 - 39))
                        .toArray()))
                .toList();
    }

    /**
     * Paimon does not apply the filter to the rows that it could not skip.
     */
    private static List<List<Object>> paimonRead(PaimonTable table, Predicate filter)
            throws IOException
    {
        FileStoreTable loaded = table.load();
        ReadBuilder builder = loaded.newReadBuilder().withFilter(filter);
        List<List<Object>> rows = new ArrayList<>();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
            reader.forEachRemaining(row -> rows.add(PaimonValues.fromRow(loaded.rowType(), row)));
        }
        return rows;
    }

    /**
     * The rows of the only file that Tidemark does not rule out unread.
     */
    private static List<List<Object>> tidemarkRead(PaimonTable source, int column, Object value)
    {
        Table table = source.tidemark();
        TableSchema schema = table.schemas().latest();
        ManifestEntry entry = Iterables.getOnlyElement(new WrittenTable(table).files());
        SplitFile stored = new SplitFile(table.paths(schema).dataFile(entry), entry.file(), Optional.empty());
        Type type = schema.fields().get(column).type().storedType();
        try (ColumnFile file = new DataFiles(table, schema).open(entry.partition(), stored, schema.fields(), newSimpleAggregatedMemoryContext())) {
            RoaringBitmap candidates = file.candidateRows(
                    TupleDomain.withColumnDomains(Map.of(column, Domain.singleValue(type, PlainValues.toNative(type, value)))));
            List<List<Object>> all = new TableRows(table).rows();
            return candidates.stream().mapToObj(all::get).toList();
        }
    }

    private static Map<String, Slice> sections(PaimonTable table)
            throws IOException
    {
        byte[] index = Iterables.getOnlyElement(new WrittenTable(table.tidemark()).files()).file().embeddedIndex().orElseThrow().toByteArray();
        Map<String, Slice> sections = new HashMap<>();
        try (FileIndexFormat.Reader reader = FileIndexFormat.createReader(new ByteArraySeekableStream(index), table.load().rowType())) {
            reader.readAll().forEach((column, kinds) -> kinds.forEach((kind, bytes) -> sections.put(column + " " + kind, Slices.wrappedBuffer(bytes))));
        }
        return sections;
    }
}
