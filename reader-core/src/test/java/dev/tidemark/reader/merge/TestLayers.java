package dev.tidemark.reader.merge;

import com.google.common.collect.Sets;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Sorted files are merged by bits and in layers. The same records in one buffer are merged one by one, which must give the same.
 */
final class TestLayers
{
    private static final List<String> FUNCTIONS = List.of("last_value", "last_non_null_value", "first_value", "first_non_null_value", "max");
    private static final String COLUMNS = "k, a BIGINT, b INT, c SMALLINT, t STRING";

    private final AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();

    @Test
    void testFolds()
    {
        Seeds.repeat(150, (_, random, log) -> {
            Stream<String> functions = Stream.of("a", "b", "c", "t").map(column -> "fields.%s.aggregate-function=%s".formatted(
                    column, !column.equals("t") && random.nextInt(3) == 0 ? "sum" : FUNCTIONS.get(random.nextInt(FUNCTIONS.size()))));
            TableSchema schema = schema(COLUMNS, Stream.concat(Stream.of("merge-engine=aggregation"), functions).toArray(String[]::new));
            log.add(schema.options().toString());
            List<DrawnFile> files = draw(schema, random, false);
            List<List<Object>> expected = oneByOne(schema, files);

            Alignment alignment = new Alignment();
            List<List<Object>> merged = new ArrayList<>();
            merge(schema, files, random.nextInt(1, 300), batch -> {
                merged.addAll(rows(schema, batch));
                alignment.add(batch, null);
            });
            assertThat(merged).isEqualTo(expected);

            List<List<Object>> replayed = new ArrayList<>();
            try (AlignedMerge merge = new AlignedMerge(schema, files, schema.fields(), alignment, memory)) {
                for (AlignedMerge.Aligned next = merge.next(); next != null; next = merge.next()) {
                    replayed.addAll(rows(schema, next.batch()));
                }
            }
            assertThat(replayed).isEqualTo(expected);
        });
    }

    @Test
    void testSurvivors()
    {
        Seeds.repeat(100, (seed, random, _) -> {
            boolean firstRow = seed % 3 == 0;
            TableSchema schema = schema(COLUMNS, "merge-engine=" + (firstRow ? "first-row" : "deduplicate"));
            List<DrawnFile> files = draw(schema, random, !firstRow);
            Survivors.Builder builder = new Survivors.Builder(false);
            List<List<Object>> merged = new ArrayList<>();
            merge(schema, files, random.nextInt(1, 300), batch -> {
                builder.add(batch);
                merged.addAll(rows(schema, batch));
            });
            assertThat(merged).isEqualTo(oneByOne(schema, files));

            Map<Long, List<Long>> winners = new HashMap<>();
            (firstRow ? files.reversed() : files).forEach(file -> file.rows().forEach(row -> winners.put(row.getFirst(), row)));
            Survivors survivors = builder.build();
            assertThat(files.stream().flatMap(file -> survivors.of(file).stream().mapToObj(file.rows()::get)).collect(toSet()))
                    .isEqualTo(winners.values().stream().filter(row -> row.getLast() == 0).collect(toSet()));
        });
    }

    @ParameterizedTest
    @CsvSource({"SMALLINT, 32767", "INT, 2147483647", "INT, -2147483648", "BIGINT, 9223372036854775807"})
    void testSumOverflows(String type, long limit)
    {
        TableSchema schema = schema("k, a " + type, "merge-engine=aggregation", "fields.a.aggregate-function=sum");
        LongFunction<List<List<Object>>> sum = second -> {
            List<List<Object>> rows = new ArrayList<>();
            merge(schema, DrawnFile.parse(schema.fields(), "L0: +I 1 %s\nL0: +I 1 %s".formatted(limit, second)), 9, batch -> rows.addAll(rows(schema, batch)));
            return rows;
        };
        assertThat(sum.apply(0)).containsExactly(List.of(1L, limit));
        assertThatThrownBy(() -> sum.apply(Long.signum(limit))).hasMessageContaining("overflows");
    }

    @Test
    void testWindowsShareOneDictionary()
    {
        TableSchema schema = schema("k, t STRING", "merge-engine=partial-update");
        String drawing = IntStream.range(0, 2)
                .mapToObj(file -> IntStream.range(0, 40).mapToObj(row -> "+I %s %s".formatted(2 * row + file, row % 3)).collect(joining(" | ", "L0: ", "")))
                .collect(joining("\n"));
        Set<Block> dictionaries = Sets.newIdentityHashSet();
        merge(schema, DrawnFile.parse(schema.fields(), drawing), 10, batch -> {
            if (batch.keyCount() > 1) {
                dictionaries.add(batch.column(1).getUnderlyingValueBlock());
            }
        });
        assertThat(dictionaries).singleElement().extracting(Block::getPositionCount).isEqualTo(6);
    }

    private static List<DrawnFile> draw(TableSchema schema, Random random, boolean deletes)
    {
        // Keys that lie close are lined up in another way than those that lie apart
        long stride = List.of(1L, 3L, 40L, 1L << 50).get(random.nextInt(4));
        List<String> lines = new ArrayList<>();
        for (int file = random.nextInt(1, 6); file > 0; file--) {
            double share = List.of(1.0, 1.0, 0.7, 0.05).get(random.nextInt(4));
            double[] nulls = random.ints(4, 0, 4).mapToDouble(kind -> List.of(0.0, 0.0, 0.4, 1.0).get(kind)).toArray();
            lines.add(LongStream.range(-100, 150)
                    .filter(key -> key == 0 || random.nextDouble() < share)
                    .mapToObj(key -> DoubleStream.of(nulls)
                            .mapToObj(chance -> random.nextDouble() < chance ? "_" : String.valueOf(random.nextInt(-9, 9)))
                            .collect(joining(" ", (deletes && random.nextInt(9) == 0 ? "-D " : "+I ") + (key * stride) + " ", "")))
                    .collect(joining(" | ", "L0: ", "")));
        }
        return DrawnFile.parse(schema.fields(), String.join("\n", lines));
    }

    private void merge(TableSchema schema, List<DrawnFile> files, int batchRows, Consumer<MergedBatch> consumer)
    {
        try (SortedMerge merge = new SortedMerge(schema, files, schema.fields(), new MergeScope(KeyRange.ALL, TupleDomain.all(), batchRows), memory)) {
            for (MergedBatch batch = merge.next(); batch != null; batch = merge.next()) {
                consumer.accept(batch);
            }
        }
    }

    private static List<List<Object>> oneByOne(TableSchema schema, List<DrawnFile> files)
    {
        List<Field> layout = files.getFirst().layout();
        DrawnFile all = new DrawnFile("all", 0, layout, files.stream().flatMap(file -> file.rows().stream()).toList(), new RoaringBitmap());
        return rows(schema, SortedMerge.ofRecords(schema, layout, new Page(layout.stream().map(all::block).toArray(Block[]::new)), _ -> {}));
    }

    private static List<List<Object>> rows(TableSchema schema, MergedBatch batch)
    {
        List<Type> types = PlainValues.types(schema.fields());
        List<Block> blocks = IntStream.range(0, types.size()).mapToObj(batch::column).toList();
        int[] live = batch.liveKeys(false);
        return (live == null ? IntStream.range(0, batch.keyCount()) : IntStream.of(live))
                .mapToObj(key -> IntStream.range(0, types.size()).mapToObj(column -> PlainValues.read(types.get(column), blocks.get(column), key)).toList())
                .toList();
    }

    private static TableSchema schema(String columns, String... options)
    {
        return Definitions.schema(columns, Stream.concat(Stream.of("primary-key=k"), Stream.of(options)).toArray(String[]::new));
    }
}
