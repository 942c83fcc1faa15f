package dev.tidemark.reader.aggregate;

import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.schema.OptionKeys;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;

final class NestedUpdate
        implements Fold.Retractable
{
    private final NestedTable table;
    private final List<Integer> sequence;
    private final KeyOrder sequenceOrder;
    private final int countLimit;

    NestedUpdate(Declaration declaration)
    {
        this.table = new NestedTable(declaration);
        this.sequence = declaration.members(OptionKeys.FIELD_NESTED_SEQUENCE_FIELD, table.rowType());
        this.sequenceOrder = new KeyOrder(sequence.stream().map(table.rowType().fields()::get).toList());
        this.countLimit = declaration.get(OptionKeys.FIELD_COUNT_LIMIT);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (input == null) {
            return state;
        }
        if (!table.hasKey()) {
            return append(state, input);
        }
        Keyed rows = state instanceof Keyed open ? open : keyed(state);
        table.rows(input).forEach(row -> rows.upsert(row, countLimit));
        return rows;
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        if (!table.hasKey()) {
            Unkeyed rows = unkeyed(state);
            table.rows(input).forEach(row -> rows.list.remove(row, Integer.MAX_VALUE));
            return rows;
        }
        Keyed rows = state instanceof Keyed open ? open : new Keyed();
        if (!(state instanceof Keyed)) {
            // Here the last of a key's rows wins, whatever its sequence
            table.rows(state).forEach(row -> rows.byKey.put(table.key(row), row));
        }
        table.rows(input).forEach(row -> rows.byKey.remove(table.key(row)));
        return rows;
    }

    private Object append(@Nullable Object state, Object input)
    {
        int room = roomAfter(state);
        if (state != null && room <= 0) {
            return state;
        }
        Unkeyed rows = unkeyed(state);
        rows.list.addLast(table.rows(input).stream().limit(Math.max(room, 0)).toList());
        return rows;
    }

    private int roomAfter(@Nullable Object state)
    {
        // Null elements of the state count against the limit, although they are dropped
        return countLimit - switch (state) {
            case Block block -> block.getPositionCount();
            case Unkeyed rows -> rows.list.size();
            case null, default -> 0;
        };
    }

    private Unkeyed unkeyed(@Nullable Object state)
    {
        return state instanceof Unkeyed open ? open : new Unkeyed(table.rows(state));
    }

    private Keyed keyed(@Nullable Object array)
    {
        Keyed rows = new Keyed();
        table.rows(array).forEach(row -> rows.upsert(row, Integer.MAX_VALUE));
        return rows;
    }

    private boolean isOlder(List<?> row, List<?> stored)
    {
        return sequenceOrder.compareValues(sequence.stream().map(row::get).toList(), sequence.stream().map(stored::get).toList()) < 0;
    }

    private final class Unkeyed
            implements OpenState
    {
        private final IndexedList list;

        Unkeyed(List<List<?>> rows)
        {
            list = new IndexedList(rows);
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            int room = roomAfter(input);
            if (input != null && room <= 0) {
                return input;
            }
            list.truncate(Math.max(room, 0));
            list.addFirst(table.rows(input));
            return this;
        }

        @Override
        public Object toValue()
        {
            return table.array(list.values());
        }

        @Override
        public long retainedBytes()
        {
            return list.retainedBytes(table.rowBytes());
        }
    }

    private final class Keyed
            implements OpenState
    {
        private final SequencedMap<List<?>, List<?>> byKey = new LinkedHashMap<>();

        void upsert(List<?> row, int limit)
        {
            List<?> key = table.key(row);
            List<?> stored = byKey.get(key);
            if (stored == null ? byKey.size() < limit : !isOlder(row, stored)) {
                byKey.put(key, row);
            }
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            Keyed first = keyed(input);
            List.copyOf(first.byKey.keySet()).stream().map(byKey::get).filter(Objects::nonNull).forEach(row -> first.upsert(row, countLimit));
            Containers.putFirst(byKey, first.byKey);
            while (byKey.size() > Math.max(countLimit, first.byKey.size())) {
                byKey.pollLastEntry();
            }
            return this;
        }

        @Override
        public Object toValue()
        {
            return table.array(byKey.values());
        }

        @Override
        public long retainedBytes()
        {
            return table.rowBytes() * byKey.size();
        }
    }
}
