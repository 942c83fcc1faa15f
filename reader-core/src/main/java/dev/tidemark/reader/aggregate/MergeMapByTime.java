package dev.tidemark.reader.aggregate;

import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.type.DataType.MapOf;
import dev.tidemark.format.type.DataType.RowOf;
import io.airlift.slice.Slice;
import io.trino.spi.type.MapType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

import static dev.tidemark.reader.aggregate.Containers.entries;
import static dev.tidemark.reader.aggregate.Containers.map;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Keeps, for each key of a map, the row whose time is the greatest. Times are text, and compare as Java strings.
 */
final class MergeMapByTime
        implements Fold
{
    private final MapType type;
    private final long entryBytes;
    private final int timeMember;

    MergeMapByTime(Declaration declaration)
    {
        if (!(declaration.field().type() instanceof MapOf map) || !(map.value() instanceof RowOf row) || row.fields().size() < 2) {
            throw declaration.invalid("a MAP whose values are a ROW of at least two fields");
        }
        this.type = (MapType) map.storedType();
        this.entryBytes = Containers.entryBytes(type);
        this.timeMember = declaration.members(OptionKeys.FIELD_TS_FIELD, row).stream().findFirst().orElse(row.fields().size() - 1);
        if (!row.fields().get(timeMember).type().storedType().equals(VARCHAR)) {
            throw declaration.invalid("a time field of type STRING; choose one with option '%s'".formatted(declaration.name(OptionKeys.FIELD_TS_FIELD)));
        }
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object input)
    {
        if (state == null || input == null) {
            return state == null ? input : state;
        }
        Merged merged = state instanceof Merged open ? open : new Merged(state);
        Containers.entries(type, input).forEach((key, row) -> put(merged.entries(), key, row));
        return merged;
    }

    private void put(Map<@Nullable Object, @Nullable Object> entries, @Nullable Object key, @Nullable Object row)
    {
        if (row == null) {
            entries.remove(key);
            return;
        }
        String time = time(row);
        String storedTime = time(entries.get(key));
        if (time != null && (storedTime == null || time.compareTo(storedTime) > 0)) {
            entries.put(key, row);
        }
    }

    private @Nullable String time(@Nullable Object row)
    {
        if (row instanceof List<?> members && members.get(timeMember) instanceof Slice time) {
            return time.toStringUtf8();
        }
        return null;
    }

    private final class Merged
            extends OpenMap
    {
        // The keys of the map that all others were added to. Only they can have a row without a time.
        private List<@Nullable Object> firstKeys;

        Merged(Object value)
        {
            super(type, entryBytes, value);
            firstKeys = new ArrayList<>(entries().keySet());
        }

        @Override
        public Object addBefore(@Nullable Object input)
        {
            if (input == null) {
                return this;
            }
            SequencedMap<@Nullable Object, @Nullable Object> first = Containers.entries(type, input);
            List<@Nullable Object> keys = new ArrayList<>(first.keySet());
            for (Object key : keys) {
                if (entries().containsKey(key)) {
                    put(first, key, entries().remove(key));
                }
            }
            for (Object key : firstKeys) {
                if (time(entries().get(key)) == null) {
                    entries().remove(key);
                }
            }
            Containers.putFirst(entries(), first);
            firstKeys = keys;
            return this;
        }
    }
}
