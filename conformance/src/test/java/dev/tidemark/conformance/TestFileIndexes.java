package dev.tidemark.conformance;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.tidemark.format.Table;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.evolution.DataFiles;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import org.apache.paimon.types.DataType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The files are Avro, which has no statistics of its own, so whatever is ruled out was ruled out by an index.
 */
final class TestFileIndexes
{
    private static final String COLUMNS =
            "a TINYINT, b INT, c BIGINT, d STRING, e DATE, f TIME(0), g TIMESTAMP(3), h TIMESTAMP(6) WITH LOCAL TIME ZONE, i FLOAT, j DOUBLE";
    private static final String NAMES = "a,b,c,d,e,f,g,h,i,j";
    private static final int ROWS = 60;

    @ParameterizedTest
    @CsvSource({"bitmap, 1, 1 mb", "bitmap, 2, 1 b", "bloom-filter, 1, 1 b"})
    void testCandidateRows(String kind, int version, String inlineLimit, @TempDir Path directory)
    {
        List<String> options = new ArrayList<>(
                List.of("file.format=avro", "file-index.%s.columns=%s".formatted(kind, NAMES), "file-index.in-manifest-threshold=" + inlineLimit));
        for (String column : Splitter.on(',').split(NAMES)) {
            Stream.of("version=" + version, "index-block-size=100 b", "items=1000", "fpp=0.001")
                    .forEach(option -> options.add("file-index.%s.%s.%s".formatted(kind, column, option)));
        }
        PaimonTable source = new PaimonWarehouse(directory).create("t", COLUMNS, options.toArray(String[]::new));
        List<DataType> types = source.load().rowType().getFieldTypes();
        // Odd numbers only; those up to 39 come twice, and the last row is null
        source.commit(IntStream.range(0, ROWS)
                .mapToObj(row -> Change.insert(types.stream().map(type -> row == ROWS - 1 ? null : RandomValues.numbered(type, row % 39 * 2 + 1)).toArray()))
                .toList());

        Table table = source.tidemark();
        TableSchema schema = table.schemas().latest();
        ManifestEntry entry = Iterables.getOnlyElement(table.manifests().liveFiles(table.snapshots().latest().orElseThrow()));
        DataFiles files = new DataFiles(table, schema);
        boolean exact = kind.equals("bitmap");
        try (ColumnFile file = files.open(
                entry.partition(),
                new SplitFile(table.paths(schema).dataFile(entry), entry.file(), Optional.empty()),
                schema.fields(),
                newSimpleAggregatedMemoryContext())) {
            for (int column = 0; column < types.size(); column++) {
                int number = column;
                Field field = schema.fields().get(column);
                Type type = field.type().storedType();
                IntFunction<Domain> equalTo = value -> Domain.singleValue(type, PlainValues.toNative(type, RandomValues.numbered(types.get(number), value)));
                Function<Domain, RoaringBitmap> candidates = domain -> file.candidateRows(TupleDomain.withColumnDomains(Map.of(number, domain)));
                RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, ROWS);

                assertThat(candidates.apply(equalTo.apply(7)).toArray()).as(field.name()).isEqualTo(exact ? new int[] {3, 42} : all.toArray());
                assertThat(candidates.apply(equalTo.apply(71)).toArray()).as(field.name()).isEqualTo(exact ? new int[] {35} : all.toArray());
                assertThat(candidates.apply(equalTo.apply(8)).isEmpty()).as(field.name()).isTrue();
                assertThat(candidates.apply(Domain.onlyNull(type)).toArray()).as(field.name()).isEqualTo(exact ? new int[] {ROWS - 1} : all.toArray());
                assertThat(files.mayMatchEmbeddedIndex(entry.file(), TupleDomain.withColumnDomains(Map.of(field.id(), equalTo.apply(8)))))
                        .isEqualTo(entry.file().embeddedIndex().isEmpty());
            }
            Type integer = schema.fields().get(1).type().storedType();
            Domain range = Domain.create(ValueSet.ofRanges(Range.greaterThan(integer, 70L)), false);
            assertThat(file.candidateRows(TupleDomain.withColumnDomains(Map.of(1, range))).getCardinality()).isEqualTo(exact ? 4 : ROWS);
        }
    }
}
