package dev.tidemark.conformance;

import com.google.common.collect.HashMultiset;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.Accumulator;
import dev.tidemark.reader.aggregate.Aggregator;
import dev.tidemark.reader.aggregate.Aggregators;
import dev.tidemark.reader.aggregate.ColumnAggregator;
import dev.tidemark.reader.keys.ExactValues;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;
import io.trino.spi.type.Type;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.mergetree.compact.aggregate.factory.FieldAggregatorFactory;
import org.apache.paimon.types.DataType;
import org.apache.paimon.utils.HllSketchUtil;
import org.apache.paimon.utils.RoaringBitmap32;
import org.apache.paimon.utils.RoaringBitmap64;
import org.apache.paimon.utils.ThetaSketch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Folds the same random inputs with each function and with Paimon's, and compares every intermediate state and every failure.
 */
final class TestAggregateFunctions
{
    private static final String NESTED = "ARRAY<ROW<k INT, s BIGINT, v STRING>>";
    private static final UnaryOperator<Object> AS_IS = value -> value;
    private static final UnaryOperator<Object> UNORDERED = value -> value instanceof List<?> list ? HashMultiset.create(list) : value;

    @TempDir
    Path directory;

    private final Random random = Seeds.random();
    private int tables;

    @Test
    void testArithmetic()
    {
        for (String type : List.of("DECIMAL(3, 1)", "DECIMAL(18, 2)", "DECIMAL(38, 2)")) {
            check("sum", type, AS_IS);
        }
        for (String type : List.of("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 2)", "DECIMAL(30, 20)")) {
            check("product", type, AS_IS);
        }
        check("bool_and", "BOOLEAN", AS_IS);
        check("bool_or", "BOOLEAN", AS_IS, "ignore-retract=true");
    }

    @Test
    void testListagg()
    {
        List<String> texts = Arrays.asList(null, "", " ", "a", "b", "a,b", "c,,a", "b||d|| ", "d e", "e|", "|f");
        for (String delimiter : List.of(",", "||", "")) {
            for (boolean distinct : List.of(false, true)) {
                check("listagg", "STRING", () -> texts.get(random.nextInt(texts.size())), AS_IS, "list-agg-delimiter=" + delimiter, "distinct=" + distinct);
            }
        }
    }

    @Test
    void testCollections()
    {
        check("collect", "ARRAY<INT>", AS_IS);
        check("collect", "ARRAY<STRING>", AS_IS, "ignore-retract=true");
        check("collect", "ARRAY<STRING>", UNORDERED, "distinct=true");
        check("collect", "ARRAY<ROW<a BOOLEAN, b BOOLEAN> NOT NULL>", UNORDERED, "distinct=true");
        check("merge_map", "MAP<STRING, ARRAY<INT>>", AS_IS);
        check("merge_map_with_keytime", "MAP<INT, ROW<v INT, t STRING>>", AS_IS);
        check("merge_map_with_keytime", "MAP<INT, ROW<t STRING, v INT>>", AS_IS, "ts-field=t");
    }

    @Test
    void testNestedTables()
    {
        check("nested_update", "ARRAY<ROW<a BOOLEAN, b BOOLEAN>>", AS_IS);
        check("nested_update", NESTED, AS_IS, "count-limit=3");
        check("nested_update", NESTED, UNORDERED, "nested-key=k", "count-limit=3", "ignore-retract=false");
        check("nested_update", NESTED, UNORDERED, "nested-key=k", "nested-sequence-field=s, v");
        for (String strategy : List.of("merge", "ignore", "error")) {
            check("nested_update", NESTED, UNORDERED, "nested-key=k", "nested-key-null-strategy=" + strategy);
            check("nested_partial_update", NESTED, UNORDERED, "nested-key=k", "nested-key-null-strategy=" + strategy);
        }
    }

    @Test
    void testSerializedSetsMatchByteForByte()
    {
        checkSets("hll_sketch", HllSketchUtil::sketchOf);
        checkSets("theta_sketch", ThetaSketch::sketchOf);
        checkSets("rbm32", values -> RoaringBitmap32.bitmapOf(values).serialize());
        checkSets("rbm64", values -> PaimonTable.unchecked(
                () -> RoaringBitmap64.bitmapOf(Arrays.stream(values).mapToLong(value -> value % 7 == 0 ? value * 1_000_003L : value).toArray()).serialize()));
    }

    @Test
    void testFailuresNameTheColumn()
    {
        Field bytes = new Field(0, "visitors", dev.tidemark.format.type.DataType.BYTES);
        Options none = Options.EMPTY;
        for (String function : List.of("hll_sketch", "theta_sketch", "rbm32", "rbm64")) {
            assertThatThrownBy(() -> Aggregators.create(function, bytes, none).aggregate(Slices.utf8Slice("no"), Slices.utf8Slice("sketch")))
                    .isInstanceOf(TrinoException.class)
                    .hasMessageStartingWith("Aggregate function '%s' of column 'visitors' failed".formatted(function));
        }
        assertThatThrownBy(() -> Aggregators.create("rbm32", bytes, none).retract(null, null)).hasMessageContaining("fields.visitors.ignore-retract");
        assertThatThrownBy(() -> Aggregators.create("collect", bytes, none)).hasMessage("Aggregate function 'collect' of column 'visitors' needs an ARRAY");
        assertThatThrownBy(() -> Aggregators.create("median", bytes, none)).hasMessage("Aggregate function 'median' of column 'visitors' is not supported");
    }

    // The sizes reach each of a sketch's modes and each kind of bitmap container
    private void checkSets(String function, Function<int[], byte[]> serialize)
    {
        List<Integer> sizes = List.of(0, 1, 5, 40, 600, 6_000);
        check(function, "BYTES", () -> {
            int start = random.nextInt(200_000);
            int step = random.nextInt(1, 4);
            return Slices.wrappedBuffer(
                    serialize.apply(IntStream.range(0, sizes.get(random.nextInt(sizes.size()))).map(index -> start + index * step).toArray()));
        }, AS_IS, "ignore-retract=true");
    }

    private void check(String function, String type, UnaryOperator<Object> normalize, String... options)
    {
        RandomValues values = new RandomValues(random);
        DataType parsed = PaimonTypes.type(type);
        check(function, type, () -> values.next(parsed), normalize, options);
    }

    private void check(String function, String type, Supplier<Object> inputs, UnaryOperator<Object> normalize, String... options)
    {
        PaimonTable table = new PaimonWarehouse(directory)
                .create("t" + tables++, "c " + type, Arrays.stream(options).map(option -> "fields.c." + option).toArray(String[]::new));
        DataType paimonType = table.load().rowType().getTypeAt(0);
        FieldAggregator expected = FieldAggregatorFactory.create(paimonType, "c", function, table.load().coreOptions());
        TableSchema schema = TableSchema.fromJson(table.load().schema().toString());
        Aggregator actual = Aggregators.create(function, schema.fields().getFirst(), schema.options());
        Type storedType = schema.fields().getFirst().type().storedType();

        checkAccumulator(function, schema, () -> PlainValues.toNative(
                storedType, PaimonValues.fromPaimon(paimonType, PaimonValues.toPaimon(paimonType, inputs.get()))));

        // Both sides start each step from the same state, since the order within an unordered result can steer later steps
        Object paimonState = null;
        for (int step = 0; step < 120; step++) {
            Object state = step % 6 == 0 ? null : paimonState;
            Object input = inputs.get();
            Object paimonInput = PaimonValues.toPaimon(paimonType, input);
            Object nativeState = PlainValues.toNative(storedType, PaimonValues.fromPaimon(paimonType, state));
            Object nativeInput = PlainValues.toNative(storedType, PaimonValues.fromPaimon(paimonType, paimonInput));
            int operation = random.nextInt(4);
            Supplier<Object> fold = () -> switch (operation) {
                case 0 -> actual.retract(nativeState, nativeInput);
                case 1 -> actual.aggregateOlder(nativeState, nativeInput);
                default -> actual.aggregate(nativeState, nativeInput);
            };
            String description = "%s %s on %s: operation %s of %s and %s"
                    .formatted(function, List.of(options), type, operation, PaimonValues.fromPaimon(paimonType, state), input);
            try {
                paimonState = switch (operation) {
                    case 0 -> expected.retract(state, paimonInput);
                    case 1 -> expected.aggReversed(state, paimonInput);
                    default -> expected.agg(state, paimonInput);
                };
            }
            catch (ArithmeticException | IllegalArgumentException | UnsupportedOperationException _) {
                assertThatThrownBy(fold::get, "%s", description).isInstanceOf(TrinoException.class);
                continue;
            }
            assertThat(normalize.apply(PlainValues.fromNative(storedType, fold.get())))
                    .as("%s", description)
                    .isEqualTo(normalize.apply(PaimonValues.fromPaimon(paimonType, paimonState)));
        }
    }

    // A state that stays open over many steps must end as one that is closed after each, which is what is compared with Paimon
    private void checkAccumulator(String function, TableSchema schema, Supplier<Object> inputs)
    {
        Field field = schema.fields().getFirst();
        Type type = field.type().storedType();
        ColumnAggregator aggregator = ColumnAggregator.of(function, field, schema.options());
        for (int history = 0; history < (type.equals(VARBINARY) ? 3 : 60); history++) {
            Object state = random.nextBoolean() ? null : inputs.get();
            Accumulator accumulator = aggregator.newAccumulator();
            accumulator.set(state);
            for (int step = random.nextInt(12); step >= 0; step--) {
                Object input = inputs.get();
                int operation = random.nextInt(5);
                try {
                    state = switch (operation) {
                        case 0 -> aggregator.retract(state, input);
                        case 1, 2 -> aggregator.aggregateOlder(state, input);
                        default -> aggregator.aggregate(state, input);
                    };
                }
                catch (TrinoException _) {
                    continue;
                }
                switch (operation) {
                    case 0 -> accumulator.retract(input);
                    case 1, 2 -> accumulator.addOlder(input);
                    default -> accumulator.add(input);
                }
            }
            Object result = accumulator.finish();
            assertThat(ExactValues.same(writeNativeValue(type, result), 0, writeNativeValue(type, state), 0))
                    .as("%s %s: %s is %s", function, schema.options(), PlainValues.fromNative(type, result), PlainValues.fromNative(type, state))
                    .isTrue();
        }
    }
}
