package dev.tidemark.writer.change;

import com.google.common.math.LongMath;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.SequenceGroup;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DecimalValues;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.keys.ExactValues;
import dev.tidemark.writer.file.RecordLayout;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.Type;

import java.math.BigDecimal;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

import static dev.tidemark.reader.aggregate.AggregateFunction.FIRST_VALUE;
import static dev.tidemark.reader.aggregate.AggregateFunction.LAST_NON_NULL_VALUE;
import static dev.tidemark.reader.aggregate.AggregateFunction.LAST_VALUE;
import static io.airlift.slice.Slices.EMPTY_SLICE;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.lang.Math.min;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * Proposes the value that a record needs, so that the table's engine turns a row's old value into its new one. It does not promise that the engine
 * does, which {@link Patches} tries out. It does see to it that the outcome stays the same whichever records a compaction merges first.
 */
final class PatchValues
{
    // A compaction may add a difference to later records before it meets the old value, so it must leave them room in the type
    private static final int SUM_HEADROOM = 16;

    private final TableSchema schema;
    private final MergeOptions options;
    // Whether a record has all the values that can be said twice. A late record then cannot slip in under it, and a log of the input shows the row.
    private final boolean repeatsAll;

    PatchValues(TableSchema schema)
    {
        this.schema = schema;
        this.options = MergeOptions.of(schema);
        this.repeatsAll = options.engine() == MergeEngine.DEDUPLICATE
                || !options.sequenceFields().isEmpty()
                || ChangelogProducer.of(schema.options()) == ChangelogProducer.INPUT;
    }

    /**
     * The pages have the columns of the table first.
     */
    Block[] between(Page before, Page after)
    {
        int rows = after.getPositionCount();
        List<Field> fields = schema.fields();
        BitSet[] changed = new BitSet[fields.size()];
        for (int channel = 0; channel < changed.length; channel++) {
            changed[channel] = new BitSet(rows);
            for (int row = 0; row < rows; row++) {
                changed[channel].set(row, !ExactValues.same(before.getBlock(channel), row, after.getBlock(channel), row));
            }
        }

        BitSet[] repeated = new BitSet[fields.size()];
        for (int channel = 0; channel < repeated.length; channel++) {
            repeated[channel] = new BitSet(rows);
            repeated[channel].set(0, rows, repeatsAll || !fields.get(channel).type().nullable());
        }
        // A record says all of a sequence group or none of it
        for (SequenceGroup group : options.sequenceGroups()) {
            int[] channels = Stream.concat(group.sequence().stream(), group.guarded().stream()).mapToInt(fields::indexOf).toArray();
            BitSet touched = new BitSet(rows);
            for (int channel : channels) {
                touched.or(changed[channel]);
                touched.or(repeated[channel]);
            }
            for (int channel : channels) {
                repeated[channel].or(touched);
            }
        }
        return RecordLayout.blocks(
                fields.size(), channel -> column(fields.get(channel), before.getBlock(channel), after.getBlock(channel), changed[channel], repeated[channel]));
    }

    private Block column(Field field, Block before, Block after, BitSet changed, BitSet repeated)
    {
        AggregateFunction function = options.aggregateFunction(field).flatMap(AggregateFunction::named).orElse(LAST_NON_NULL_VALUE);
        // For the last two a null is a value like any other
        if (schema.primaryKeys().contains(field.name()) || schema.partitionKeys().contains(field.name()) || function == LAST_VALUE || function == FIRST_VALUE) {
            return after;
        }
        Type type = field.type().storedType();
        BlockBuilder builder = type.createBlockBuilder(null, after.getPositionCount());
        for (int row = 0; row < after.getPositionCount(); row++) {
            if (after.isNull(row) || !(changed.get(row) || (repeated.get(row) && (function.picks() || !field.type().nullable())))) {
                builder.appendNull();
            }
            else if (function.picks() || before.isNull(row)) {
                builder.append(after.getUnderlyingValueBlock(), after.getUnderlyingValuePosition(row));
            }
            else {
                Object old = requireNonNull(readNativeValue(type, before, row));
                writeNativeValue(type, builder, addition(function, field, old, requireNonNull(readNativeValue(type, after, row))));
            }
        }
        return builder.build();
    }

    /**
     * Where there is no safe answer, it gives one that leaves the old value as it is.
     */
    private Object addition(AggregateFunction function, Field field, Object old, Object wanted)
    {
        Type type = field.type().storedType();
        return switch (function) {
            case SUM -> difference(type, old, wanted);
            // The rounding or the overflow of a product depends on which factors meet first
            case PRODUCT -> one(type);
            case LISTAGG -> {
                Slice list = (Slice) wanted;
                int start = ((Slice) old).length() + utf8Slice(OptionKeys.FIELD_LIST_AGG_DELIMITER.of(field.name()).get(schema)).length();
                yield start < list.length() ? list.slice(start, list.length() - start) : EMPTY_SLICE;
            }
            case COLLECT -> suffix((Block) old, (Block) wanted);
            case NESTED_UPDATE -> OptionKeys.FIELD_NESTED_KEY.of(field.name()).get(schema).isPresent() ? wanted : suffix((Block) old, (Block) wanted);
            // The others unite their inputs, so the whole of the new value may do
            default -> wanted;
        };
    }

    private static Block suffix(Block old, Block wanted)
    {
        int start = min(old.getPositionCount(), wanted.getPositionCount());
        return wanted.getRegion(start, wanted.getPositionCount() - start);
    }

    private static Object difference(Type type, Object old, Object wanted)
    {
        if (type instanceof DecimalType decimal) {
            DecimalValues decimals = DecimalValues.of(decimal);
            BigDecimal difference = decimals.decode(wanted).subtract(decimals.decode(old));
            boolean safe = decimals.encode(difference.multiply(BigDecimal.valueOf(SUM_HEADROOM))) != null;
            return requireNonNull(decimals.encode(safe ? difference : BigDecimal.ZERO));
        }
        // A sum of floating point numbers is rounded by the order of the additions
        if (type.equals(DOUBLE)) {
            return 0.0;
        }
        if (type.equals(REAL)) {
            return 0L;
        }
        long difference = LongMath.saturatedSubtract((long) wanted, (long) old);
        long limit = (long) type.getRange().orElseThrow().getMax() / SUM_HEADROOM;
        return difference >= -limit && difference <= limit ? difference : 0L;
    }

    private static Object one(Type type)
    {
        return switch (type) {
            case DecimalType decimal -> requireNonNullElse(DecimalValues.of(decimal).encode(BigDecimal.ONE), difference(type, 0L, 0L));
            case DoubleType _ -> 1.0;
            case RealType _ -> (long) Float.floatToRawIntBits(1);
            default -> 1L;
        };
    }
}
