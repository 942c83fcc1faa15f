package dev.tidemark.reader.aggregate;

import com.google.common.collect.Lists;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.tidemark.reader.aggregate.AggregateFunction.Trait;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;
import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.theta.UpdatableThetaSketch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.longlong.Roaring64Bitmap;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;

import static dev.tidemark.reader.aggregate.AggregateFunction.HLL_SKETCH;
import static dev.tidemark.reader.aggregate.AggregateFunction.LISTAGG;
import static dev.tidemark.reader.aggregate.AggregateFunction.PRODUCT;
import static dev.tidemark.reader.aggregate.AggregateFunction.RBM32;
import static dev.tidemark.reader.aggregate.AggregateFunction.RBM64;
import static dev.tidemark.reader.aggregate.AggregateFunction.THETA_SKETCH;
import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Holds the traits of every {@link AggregateFunction} against what the merge does with it. A function is tried on each sample whose
 * type it takes, so a new one is covered without a change here, unless it needs a type that no sample has.
 */
final class TestAggregateTraits
{
    private static final List<Sample> SAMPLES = List.of(
            new Sample("BIGINT", 6L, 3L, -5L),
            new Sample("INT", 6L, 3L, -5L),
            new Sample("DOUBLE", 4.0, 0.5, -2.0),
            new Sample("DECIMAL(9, 2)", new BigDecimal("1.15"), new BigDecimal("20.35"), new BigDecimal("-0.07")),
            new Sample("DECIMAL(30, 2)", new BigDecimal("1.15"), new BigDecimal("20.35"), new BigDecimal("-0.07")),
            new Sample("BOOLEAN", true, false, true),
            new Sample("STRING", "nut", "cog", "pin"),
            new Sample("ARRAY<ROW<id INT, n INT>>", List.of(row(1, 1)), List.of(row(2, 2)), List.of(row(1, 3)), List.of("nested-key=id")),
            new Sample("MAP<INT, ROW<n INT, at STRING>>", Map.of(1L, row(1, "t1")), Map.of(2L, row(2, "t1")), Map.of(1L, row(3, "t1"))));

    /**
     * Three values of a type. In a type that has keys, the first two have different keys and the third has the key of the first.
     */
    private record Sample(String type, Object first, Object second, Object third, List<String> options)
    {
        Sample(String type, Object first, Object second, Object third)
        {
            this(type, first, second, third, List.of());
        }
    }

    private interface Serialized
    {
        byte[] setOf(int member)
                throws IOException;
    }

    private record Trial(AggregatedColumn column, Sample sample)
    {
        boolean retracts()
        {
            return holds(() -> {
                column.fold(insert(sample.first()), delete(sample.first()));
                return true;
            });
        }

        // Each of two values is still there once the other is taken back
        boolean accumulates()
        {
            return holds(() -> sample.first().equals(column.fold(insert(sample.first()), insert(sample.second()), delete(sample.second())))
                    && sample.second().equals(column.fold(insert(sample.first()), insert(sample.second()), delete(sample.first()))));
        }

        boolean ignoresGrouping()
        {
            return triples().stream().allMatch(values -> {
                Object whole = column.add(values.toArray());
                return Objects.equals(whole, column.add(column.add(values.get(0), values.get(1)), values.get(2)))
                        && Objects.equals(whole, column.add(values.get(0), column.add(values.get(1), values.get(2))));
            });
        }

        // Any order can be reached by swapping neighbours
        boolean ignoresOrder()
        {
            return triples().stream().allMatch(values -> {
                Object whole = column.add(values.toArray());
                return Objects.equals(whole, column.add(values.get(1), values.get(0), values.get(2)))
                        && Objects.equals(whole, column.add(values.get(0), values.get(2), values.get(1)));
            });
        }

        private List<List<Object>> triples()
        {
            List<Object> values = row(sample.first(), sample.second(), sample.third(), null);
            List<Integer> choices = List.of(0, 1, 2, 3);
            return Lists.transform(Lists.cartesianProduct(choices, choices, choices), triple -> Lists.transform(triple, values::get));
        }

        @Override
        public String toString()
        {
            return sample.type();
        }
    }

    @ParameterizedTest
    @EnumSource
    void testTraits(AggregateFunction function)
            throws IOException
    {
        List<Trial> trials = trials(function);
        assertThat(trials).as("the samples that %s takes; add one of its type", function).isNotEmpty();
        for (Trait trait : Trait.values()) {
            boolean declared = AggregateFunction.has(function.toString(), trait);
            // A function may leave out the last two although they hold. An expired state is then refused, and never wrong.
            boolean agrees = switch (trait) {
                case RETRACTS -> declared == trials.stream().anyMatch(Trial::retracts);
                case ACCUMULATES -> declared == trials.stream().anyMatch(Trial::accumulates);
                case ORDER_FREE -> !declared || trials.stream().allMatch(trial -> trial.ignoresOrder() && trial.ignoresGrouping());
                case GROUPING_FREE -> !declared || trials.stream().allMatch(Trial::ignoresGrouping);
            };
            assertThat(agrees).withFailMessage("%s %s %s, but behaves otherwise on %s", function, declared ? "declares" : "lacks", trait, trials).isTrue();
        }
    }

    @Test
    void testSamplesShowOrderAndGrouping()
            throws IOException
    {
        assertThat(trials(LISTAGG)).allMatch(Trial::ignoresGrouping).noneMatch(Trial::ignoresOrder);
        // A product of decimals is rounded after each step
        assertThat(trials(PRODUCT)).anyMatch(trial -> !trial.ignoresGrouping());
    }

    private static List<Trial> trials(AggregateFunction function)
            throws IOException
    {
        return samples(function).stream()
                .map(sample -> new Trial(AggregatedColumn.of(function, sample.type(), sample.options().toArray(String[]::new)), sample))
                .filter(trial -> holds(() -> trial.column().add(trial.sample().first(), trial.sample().second()) != null))
                .toList();
    }

    private static List<Sample> samples(AggregateFunction function)
            throws IOException
    {
        Serialized form = Map.<AggregateFunction, Serialized>of(
                RBM32, TestAggregateTraits::roaring32,
                RBM64, TestAggregateTraits::roaring64,
                HLL_SKETCH, TestAggregateTraits::hyperLogLog,
                THETA_SKETCH, TestAggregateTraits::theta).get(function);
        if (form != null) {
            return List.of(new Sample("BYTES", Slices.wrappedBuffer(form.setOf(1)), Slices.wrappedBuffer(form.setOf(2)), Slices.wrappedBuffer(form.setOf(3))));
        }
        // A function that picks an input does not check its column's type, and min and max cannot compare arrays or maps
        return SAMPLES.stream().filter(sample -> !function.picks() || !sample.type().contains("<")).toList();
    }

    // False also if the merge refuses the type or the record
    private static boolean holds(BooleanSupplier check)
    {
        try {
            return check.getAsBoolean();
        }
        catch (TrinoException _) {
            return false;
        }
    }

    private static byte[] roaring32(int member)
            throws IOException
    {
        ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
        RoaringBitmap.bitmapOf(member).serialize(bytes);
        return bytes.toByteArray();
    }

    private static byte[] roaring64(int member)
            throws IOException
    {
        ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
        Roaring64Bitmap.bitmapOf(member).serialize(bytes);
        return bytes.toByteArray();
    }

    private static byte[] hyperLogLog(int member)
    {
        HllSketch sketch = new HllSketch();
        sketch.update(member);
        return sketch.toCompactByteArray();
    }

    private static byte[] theta(int member)
    {
        UpdatableThetaSketch sketch = UpdatableThetaSketch.builder().build();
        sketch.update(member);
        return sketch.compact().toByteArray();
    }
}
