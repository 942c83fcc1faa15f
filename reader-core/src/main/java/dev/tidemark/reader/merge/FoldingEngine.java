package dev.tidemark.reader.merge;

import com.google.common.base.Suppliers;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.SequenceGroup;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.merge.Engine.Outcome;
import dev.tidemark.reader.merge.Engine.Resolution;
import io.trino.spi.block.Block;
import io.trino.spi.block.ByteArrayBlock;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static dev.tidemark.reader.merge.Window.NO_ROW;
import static dev.tidemark.reader.merge.Window.SEVERAL;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * The {@code partial-update} and {@code aggregation} engines, whose result for a key is put together from all its records.
 * <p>
 * Invariant: a column's result depends only on that column, the order and kinds of the records, and its group's sequence columns. So each
 * column is folded on its own, and only if it is asked for.
 * <p>
 * For each window, {@link RecordSteps} lists once what each record does to its key ({@link Steps}). Each sequence group adjusts that list by its
 * sequence columns ({@link GroupState}). Each column of the group then applies the list to its own values ({@link ColumnFold}).
 * Here {@code status} is guarded by the sequence column {@code seen}, and {@code note} is in no group:
 * <pre>
 * record   seen  status   note    step   step in the group
 *   1        5   open     rush    ADD    ADD
 *   2        9   closed   null    ADD    ADD
 *   3        7   held     late    ADD    ADD_OLDER, as 7 is below 9
 * result     9   closed   late
 * </pre>
 * Often each file is the commit of one source, and its statistics show that no other file has values in that source's columns. Those columns
 * are then copied from that file, and neither the other files nor the sequence columns are read.
 */
final class FoldingEngine
        implements Engine
{
    private static final int NO_GROUP = -1;

    private final MergeOptions options;
    private final List<int[]> groups = new ArrayList<>();
    private final List<int[]> removingGroups = new ArrayList<>();
    private final List<Output> outputs;

    private sealed interface Output {}

    private record Constant(int column)
            implements Output {}

    private record OfLastRecord(int column)
            implements Output {}

    private record Kind(int column)
            implements Output {}

    private record GroupSequence(int column, int group)
            implements Output {}

    private record Folded(int column, int group, ColumnFold fold)
            implements Output {}

    FoldingEngine(TableSchema schema, MergeOptions options, MergeColumns columns, List<Field> outputs)
    {
        this.options = options;
        for (SequenceGroup group : options.sequenceGroups()) {
            boolean needed = group.removesRecord() || outputs.stream().anyMatch(field -> contains(group.sequence(), field) || contains(group.guarded(), field));
            groups.add(needed ? columns.addAll(group.sequence()) : new int[0]);
            if (group.removesRecord()) {
                removingGroups.add(groups.getLast());
            }
        }
        this.outputs = outputs.stream().map(field -> bind(schema, field, columns.add(field))).toList();
    }

    private Output bind(TableSchema schema, Field field, int column)
    {
        if (field.id() == Field.VALUE_KIND.id()) {
            return new Kind(column);
        }
        Field declared = schema.fieldById(field.id()).orElse(null);
        if (declared == null) {
            return new OfLastRecord(column);
        }
        if (schema.primaryKeys().contains(declared.name()) || schema.partitionKeys().contains(declared.name())) {
            return new Constant(column);
        }
        Optional<ColumnFold> aggregate = options.aggregateFunction(declared)
                .map(function -> ColumnFold.of(function, field, schema.options(), options.ignoreRetract(declared)));
        if (options.engine() == MergeEngine.AGGREGATION) {
            return new Folded(column, NO_GROUP, aggregate.orElseThrow());
        }
        for (int index = 0; index < groups.size(); index++) {
            SequenceGroup group = options.sequenceGroups().get(index);
            if (contains(group.sequence(), field)) {
                return new GroupSequence(column, index);
            }
            if (contains(group.guarded(), field)) {
                return new Folded(column, index, aggregate.orElseGet(() -> new PickFold(null, field, false)));
            }
        }
        // retractions never reach a column outside the groups
        String function = options.aggregateFunction(declared).orElse(AggregateFunction.LAST_NON_NULL_VALUE.toString());
        return new Folded(column, NO_GROUP, ColumnFold.of(function, field, schema.options(), true));
    }

    private static boolean contains(List<Field> fields, Field wanted)
    {
        return fields.stream().anyMatch(field -> field.id() == wanted.id());
    }

    @Override
    public Resolution resolve(RecordsByAge history)
    {
        return new Folding(history);
    }

    private record PlayedGroup(int[] current, Steps steps) {}

    private final class Folding
            implements Resolution
    {
        private final RecordsByAge history;
        private final Window window;
        private final Supplier<RecordSteps> records;
        private final Map<Integer, PlayedGroup> playedGroups = new HashMap<>();

        Folding(RecordsByAge history)
        {
            this.history = history;
            this.window = history.window();
            this.records = Suppliers.memoize(() -> new RecordSteps(history, options, removingGroups));
        }

        @Override
        public Outcome outcome()
        {
            return records.get().outcome();
        }

        @Override
        public Block column(int output)
        {
            return switch (outputs.get(output)) {
                case Constant(int column) -> constant(column);
                case OfLastRecord(int column) -> window.gather(column, outcome().rows());
                case Kind(int column) -> kinds(column);
                case GroupSequence(int column, int group) -> passedThrough(column, group)
                        .orElseGet(() -> window.gather(column, played(group).current()));
                case Folded(int column, int group, ColumnFold fold) -> {
                    boolean mayPass = fold.keepsOnlyValue() && (group != NO_GROUP || fold.skipsNulls());
                    yield (mayPass ? passedThrough(column, group) : Optional.<Block>empty())
                            .or(() -> group == NO_GROUP && history.isLayered() ? fold.foldLayers(window, column) : Optional.empty())
                            .orElseGet(() -> fold.fold(window, column, steps(group, fold)));
                }
            };
        }

        private Steps steps(int group, ColumnFold fold)
        {
            if (group != NO_GROUP) {
                return played(group).steps();
            }
            // A key with one record must keep its value. Adding does that under such a fold, so those keys need not be found.
            return fold.keepsOnlyValue() && history.isPlain() ? Steps.adding(history.rows()) : records.get().steps();
        }

        private Block constant(int column)
        {
            for (Segment segment : window.segments()) {
                if (window.isCoveredBy(segment)) {
                    return segment.column(column);
                }
            }
            return window.gather(column, outcome().rows());
        }

        private Block kinds(int column)
        {
            Block stored = window.gather(column, outcome().rows());
            boolean[] retracted = outcome().retracted();
            int[] counts = history.counts();
            byte[] kinds = new byte[counts.length];
            for (int key = 0; key < kinds.length; key++) {
                kinds[key] = counts[key] == 1 ? TINYINT.getByte(stored, key) : (retracted[key] ? RowKind.DELETE : RowKind.INSERT).code();
            }
            return new ByteArrayBlock(kinds.length, Optional.empty(), kinds);
        }

        private Optional<Block> passedThrough(int column, int group)
        {
            int source = window.soleSource(column);
            if (source == SEVERAL || !window.isSorted() || !history.isPlain() || (source != NO_ROW && group != NO_GROUP && !ownsGroup(source, group))) {
                return Optional.empty();
            }
            return Optional.of(Overlay.of(window, column, true, true));
        }

        /**
         * Whether all of a segment's records count for a group, and no others do.
         */
        private boolean ownsGroup(int segment, int group)
        {
            boolean alwaysSet = false;
            for (int column : groups.get(group)) {
                int source = window.soleSource(column);
                if (source != segment && source != NO_ROW) {
                    return false;
                }
                alwaysSet |= window.segments().get(segment).input().hasNoNull(column);
            }
            return alwaysSet;
        }

        private PlayedGroup played(int group)
        {
            return playedGroups.computeIfAbsent(group, _ -> {
                GroupState state = new GroupState(window, groups.get(group));
                Steps steps = state.play(records.get().steps());
                return new PlayedGroup(state.current(), steps);
            });
        }
    }
}
