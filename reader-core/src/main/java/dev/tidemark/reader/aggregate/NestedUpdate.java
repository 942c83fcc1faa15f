package dev.tidemark.reader.aggregate;

import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.schema.OptionKeys;
import io.trino.spi.block.Block;
import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
        Map<List<?>, List<?>> rows = new LinkedHashMap<>();
        upsert(rows, state, Integer.MAX_VALUE);
        upsert(rows, input, countLimit);
        return table.array(rows.values());
    }

    @Override
    public @Nullable Object retract(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state;
        }
        if (!table.hasKey()) {
            List<List<?>> rows = table.rows(state);
            rows.removeAll(new HashSet<>(table.rows(input)));
            return table.array(rows);
        }
        Map<List<?>, List<?>> rows = new LinkedHashMap<>();
        table.rows(state).forEach(row -> rows.put(table.key(row), row));
        table.rows(input).forEach(row -> rows.remove(table.key(row)));
        return table.array(rows.values());
    }

    private Object append(@Nullable Object state, Object input)
    {
        // Null elements of the state count against the limit, although they are dropped
        int room = countLimit - (state instanceof Block block ? block.getPositionCount() : 0);
        if (state != null && room <= 0) {
            return state;
        }
        List<List<?>> rows = table.rows(state);
        table.rows(input).stream().limit(Math.max(room, 0)).forEach(rows::add);
        return table.array(rows);
    }

    private void upsert(Map<List<?>, List<?>> rows, @Nullable Object array, int limit)
    {
        for (List<?> row : table.rows(array)) {
            List<?> key = table.key(row);
            List<?> stored = rows.get(key);
            if (stored == null ? rows.size() < limit : !isOlder(row, stored)) {
                rows.put(key, row);
            }
        }
    }

    private boolean isOlder(List<?> row, List<?> stored)
    {
        return sequenceOrder.compareValues(sequence.stream().map(row::get).toList(), sequence.stream().map(stored::get).toList()) < 0;
    }
}
