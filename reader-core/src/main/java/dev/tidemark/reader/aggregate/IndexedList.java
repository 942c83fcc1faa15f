package dev.tidemark.reader.aggregate;

import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;

/**
 * A list that changes at either end, or loses a given value, in constant time.
 */
final class IndexedList
{
    private final SequencedSet<Item> items = new LinkedHashSet<>();
    // The items of each value, in the list's order. Most lists never lose a value, so it is made when one does.
    private @Nullable Map<@Nullable Object, Deque<Item>> index;

    // Not a record: items with equal values are different items
    private static final class Item
    {
        private final @Nullable Object value;

        Item(@Nullable Object value)
        {
            this.value = value;
        }
    }

    IndexedList(List<? extends @Nullable Object> values)
    {
        addLast(values);
    }

    int size()
    {
        return items.size();
    }

    void addLast(List<? extends @Nullable Object> values)
    {
        for (Object value : values) {
            Item item = new Item(value);
            items.addLast(item);
            if (index != null) {
                itemsOf(value).addLast(item);
            }
        }
    }

    void addFirst(List<? extends @Nullable Object> values)
    {
        for (Object value : values.reversed()) {
            Item item = new Item(value);
            items.addFirst(item);
            if (index != null) {
                itemsOf(value).addFirst(item);
            }
        }
    }

    void truncate(int size)
    {
        while (items.size() > size) {
            Item last = items.removeLast();
            if (index != null) {
                itemsOf(last.value).removeLast();
            }
        }
    }

    /**
     * Removes the first occurrences of a value, at most so many.
     */
    void remove(@Nullable Object value, int limit)
    {
        Deque<Item> found = itemsOf(value);
        for (int count = 0; count < limit && !found.isEmpty(); count++) {
            items.remove(found.removeFirst());
        }
    }

    List<@Nullable Object> values()
    {
        List<@Nullable Object> values = new ArrayList<>(items.size());
        items.forEach(item -> values.add(item.value));
        return values;
    }

    long retainedBytes(long entryBytes)
    {
        return entryBytes * (items.size() + (index == null ? 0L : index.size()));
    }

    private Deque<Item> itemsOf(@Nullable Object value)
    {
        if (index == null) {
            index = new HashMap<>();
            items.forEach(item -> itemsOf(item.value).addLast(item));
        }
        return index.computeIfAbsent(value, _ -> new ArrayDeque<>(1));
    }
}
