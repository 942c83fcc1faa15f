package dev.tidemark.reader.aggregate;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.sun.management.ThreadMXBean;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.merge.MergedBatch;
import dev.tidemark.reader.merge.SortedMerge;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.PlainValues;
import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.Page;
import io.trino.spi.type.Type;
import org.apache.datasketches.theta.UpdatableThetaSketch;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.longlong.Roaring64Bitmap;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Many records of one key. A function that copied its state for each would allocate by the square of their number.
 */
final class TestLongHistories
{
    private static final String NESTED = "ARRAY<ROW<id INT, n INT>>";
    private static final int FEW = 400;
    private static final int FACTOR = 8;

    private enum Arrival
    {
        IN_ORDER,
        NEWEST_FIRST,
        WITH_RETRACTIONS,
    }

    private record Cost(long allocatedBytes, long countedBytes) {}

    @Test
    void testAllocationFollowsTheRecords()
    {
        for (boolean distinct : List.of(false, true)) {
            check("listagg", "STRING", number -> "value " + number, "distinct=" + distinct, "list-agg-delimiter=, ");
            check("collect", "ARRAY<STRING>", number -> row("value " + number), "distinct=" + distinct);
            check("collect", "ARRAY<STRING>", number -> row("value " + number), "distinct=" + distinct, "ignore-retract=true");
        }
        check("merge_map", "MAP<INT, INT>", number -> Map.of((long) number, 1L));
        check("merge_map_with_keytime", "MAP<INT, ROW<n INT, at STRING>>", number -> Map.of((long) number, row(1, "t")));
        check("nested_update", NESTED, number -> List.of(row(number, 1)));
        check("nested_update", NESTED, number -> List.of(row(number, 1)), "nested-key=id");
        check("nested_partial_update", NESTED, number -> List.of(row(number, 1)), "nested-key=id");
        check("rbm32", "BYTES", TestLongHistories::roaring32);
        check("rbm64", "BYTES", TestLongHistories::roaring64);
        check("theta_sketch", "BYTES", TestLongHistories::theta);
    }

    @Test
    void testManySets()
    {
        for (int count : List.of(65, 66, 67, 129, 300)) {
            int[] members = IntStream.range(0, count).toArray();
            assertThat(union(AggregateFunction.RBM32, count, TestLongHistories::roaring32)).isEqualTo(roaring32(members));
            assertThat(union(AggregateFunction.RBM64, count, TestLongHistories::roaring64)).isEqualTo(roaring64(members));
        }
        // More members than the sketch keeps
        IntFunction<Slice> sketches = number -> theta(IntStream.range(number * 50, number * 50 + 70).toArray());
        TableSchema schema = AggregatedColumn.of(AggregateFunction.THETA_SKETCH, "BYTES").schema();
        Aggregator oneByOne = Aggregators.create("theta_sketch", schema.fields().getLast(), schema.options());
        Object expected = null;
        for (int number = 0; number < 150; number++) {
            expected = oneByOne.aggregate(expected, sketches.apply(number));
        }
        assertThat(union(AggregateFunction.THETA_SKETCH, 150, sketches)).isEqualTo(expected);
    }

    @Test
    void testStateIsCounted()
    {
        long plain = cost("collect", "ARRAY<INT>", TestLongHistories::hundred, Arrival.IN_ORDER, FEW).countedBytes();
        long distinct = cost("collect", "ARRAY<INT>", TestLongHistories::hundred, Arrival.IN_ORDER, FEW, "distinct=true").countedBytes();
        // Each element is an object in a hash table
        assertThat(distinct - plain).isGreaterThan(FEW * 100L * 56);
    }

    private static Object hundred(int number)
    {
        return IntStream.range(0, 100).mapToObj(index -> number * 100L + index).toList();
    }

    private static Object union(AggregateFunction function, int count, IntFunction<Slice> set)
    {
        return AggregatedColumn.of(function, "BYTES").add(IntStream.range(0, count).mapToObj(set).toArray());
    }

    private static void check(String function, String type, IntFunction<Object> value, String... options)
    {
        for (Arrival arrival : Arrival.values()) {
            if (arrival != Arrival.WITH_RETRACTIONS || AggregateFunction.has(function, AggregateFunction.Trait.RETRACTS)) {
                long few = cost(function, type, value, arrival, FEW, options).allocatedBytes();
                long many = cost(function, type, value, arrival, FEW * FACTOR, options).allocatedBytes();
                assertThat(many).as("%s %s, %s", function, List.of(options), arrival).isLessThan(few * FACTOR * 3);
            }
        }
    }

    private static Cost cost(String function, String type, IntFunction<Object> value, Arrival arrival, int records, String... options)
    {
        Stream<String> ofColumn = Stream.concat(Stream.of("aggregate-function=" + function), Stream.of(options)).map(option -> "fields.v." + option);
        Stream<String> ofTable = Stream.of("primary-key=k", "merge-engine=partial-update", "fields.s.sequence-group=v");
        TableSchema schema = Definitions.schema("k, s, v " + type, Stream.concat(ofTable, ofColumn).toArray(String[]::new));
        List<Field> layout = Stream.concat(schema.fields().stream(), Stream.of(Field.SEQUENCE_NUMBER, Field.VALUE_KIND)).toList();
        List<Type> types = PlainValues.types(layout);
        Page page = PlainValues.page(types, IntStream.range(0, records)
                .mapToObj(age -> arrival == Arrival.WITH_RETRACTIONS && age % 4 == 3
                        ? row(1, age, value.apply(age - 1), age, RowKind.DELETE.code())
                        : row(1, arrival == Arrival.NEWEST_FIRST ? -age : age, value.apply(age), age, RowKind.INSERT.code()))
                .toList());

        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        AtomicLong counted = new AtomicLong();
        MergedBatch batch = SortedMerge.ofRecords(schema, layout, page, counted::addAndGet);
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThat(batch.column(2).isNull(0)).isFalse();
        return new Cost(threads.getCurrentThreadAllocatedBytes() - before, counted.get());
    }

    private static Slice roaring32(int... numbers)
    {
        RoaringBitmap bitmap = RoaringBitmap.bitmapOf(IntStream.of(numbers).map(number -> number * 10_000).toArray());
        ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
        try {
            bitmap.serialize(bytes);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Slices.wrappedBuffer(bytes.toByteArray());
    }

    private static Slice roaring64(int... numbers)
    {
        Roaring64Bitmap bitmap = Roaring64Bitmap.bitmapOf(IntStream.of(numbers).mapToLong(number -> number * 10_000L).toArray());
        ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
        try {
            bitmap.serialize(bytes);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Slices.wrappedBuffer(bytes.toByteArray());
    }

    private static Slice theta(int... members)
    {
        UpdatableThetaSketch sketch = UpdatableThetaSketch.builder().build();
        IntStream.of(members).forEach(sketch::update);
        return Slices.wrappedBuffer(sketch.compact().toByteArray());
    }
}
