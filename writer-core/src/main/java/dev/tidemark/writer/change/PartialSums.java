package dev.tidemark.writer.change;

import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.merge.RunFile;
import dev.tidemark.writer.file.FileStore;
import dev.tidemark.writer.file.KeyMatches;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.Type;

import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

import static io.trino.spi.type.TypeUtils.readNativeValue;
import static java.math.BigInteger.ZERO;
import static java.util.Objects.requireNonNull;

/**
 * A compaction may add up the newer records of a key without the older ones. Such a sum can overflow although no state of the row does:
 * in a TINYINT, -100 + 125 + 5 is 30, but 125 + 5 is too much. Every write to the bucket would then fail with that compaction.
 */
final class PartialSums
{
    private PartialSums() {}

    /**
     * Whether the patches can be added to any choice of the stored records. It takes each run at its largest value, so it may say no where they could.
     */
    static boolean fit(FileStore store, List<? extends RunFile> stored, List<? extends RunFile> patches)
    {
        MergeOptions options = MergeOptions.of(store.schema());
        for (Field field : store.schema().fields()) {
            boolean sums = options.aggregateFunction(field).flatMap(AggregateFunction::named).equals(Optional.of(AggregateFunction.SUM));
            Optional<BigInteger> limit = sums ? limit(field.type().storedType()) : Optional.empty();
            BigInteger total = limit.isEmpty() ? ZERO : largest(store, patches, field);
            if (total.signum() == 0) {
                continue;
            }
            for (List<? extends RunFile> run : KeyMatches.runs(stored)) {
                total = total.add(largest(store, run, field));
            }
            if (total.compareTo(limit.orElseThrow()) > 0) {
                return false;
            }
        }
        return true;
    }

    /**
     * The largest value, unscaled. Floating point numbers have none.
     */
    private static Optional<BigInteger> limit(Type type)
    {
        if (type instanceof DecimalType decimal) {
            return Optional.of(BigInteger.TEN.pow(decimal.getPrecision()).subtract(BigInteger.ONE));
        }
        return type.getRange().map(range -> BigInteger.valueOf((long) range.getMax()));
    }

    /**
     * The largest absolute value, unscaled.
     */
    private static BigInteger largest(FileStore store, List<? extends RunFile> files, Field field)
    {
        Type type = field.type().storedType();
        AtomicReference<BigInteger> largest = new AtomicReference<>(ZERO);
        for (RunFile file : files) {
            store.scan(file, List.of(field), page -> {
                for (int row = 0; row < page.getPositionCount(); row++) {
                    Object value = readNativeValue(type, page.getBlock(0), row);
                    if (value != null) {
                        BigInteger number = value instanceof Int128 wide ? wide.toBigInteger() : BigInteger.valueOf((long) value);
                        largest.accumulateAndGet(number.abs(), BigInteger::max);
                    }
                }
            });
        }
        return requireNonNull(largest.get());
    }
}
