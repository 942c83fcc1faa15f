package dev.tidemark.reader.aggregate;

import com.google.common.collect.Iterables;
import dev.tidemark.format.schema.OptionKeys;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
        Map<List<?>, List<@Nullable Object>> rows = new LinkedHashMap<>();
        for (List<?> row : Iterables.concat(table.rows(state), table.rows(input))) {
            List<@Nullable Object> merged = rows.computeIfAbsent(table.key(row), _ -> new ArrayList<>(row));
            for (int member = 0; member < row.size(); member++) {
                if (row.get(member) != null) {
                    merged.set(member, row.get(member));
                }
            }
        }
        return table.array(rows.values());
    }
}
