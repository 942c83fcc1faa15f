package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;

final class NestedPartialUpdate
        implements Fold
{
    private final NestedTable table;

    NestedPartialUpdate(Declaration declaration)
    {
        this.table = new NestedTable(declaration);
        if (!table.hasKey()) {
            throw declaration.invalid("option '%s'".formatted(declaration.name(OptionKeys.FIELD_NESTED_KEY)));
        }
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (input == null) {
            return state;
        }
        Rows rows = state instanceof Rows open ? open : new Rows(state);
        table.rows(input).forEach(rows::update);
        return rows;
    }

    private final class Rows
            implements OpenState
    {
        private final SequencedMap<List<?>, List<@Nullable Object>> byKey = new LinkedHashMap<>();

        Rows(@Nullable Object array)
        {
            table.rows(array).forEach(this::update);
        }

        void update(List<?> row)
        {
            List<@Nullable Object> merged = byKey.computeIfAbsent(table.key(row), _ -> new ArrayList<>(row));
            for (int member = 0; member < row.size(); member++) {
                if (row.get(member) != null) {
                    merged.set(member, row.get(member));
                }
            }
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            Rows first = new Rows(input);
            List.copyOf(first.byKey.keySet()).stream().map(byKey::get).filter(Objects::nonNull).forEach(first::update);
            Containers.putFirst(byKey, first.byKey);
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
