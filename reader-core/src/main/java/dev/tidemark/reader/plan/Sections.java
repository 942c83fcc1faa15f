package dev.tidemark.reader.plan;

import com.google.common.collect.Comparators;
import dev.tidemark.Internal;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.type.Field;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * Cuts the files of a bucket into sections: the smallest groups such that no key can be in two of them.
 */
@Internal
public final class Sections
{
    private Sections() {}

    /**
     * @param key the trimmed key
     * @return the sections in key order, each ordered by the first keys of its files
     */
    public static <T> List<List<T>> of(List<Field> key, Collection<T> files, Function<T, DataFile> dataFile)
    {
        if (files.size() == 1) {
            return List.of(List.copyOf(files));
        }
        List<KeyRange<T>> ranges = files.stream()
                .map(file -> new KeyRange<>(file, dataFile.apply(file).minKey().values(key), dataFile.apply(file).maxKey().values(key)))
                .toList();
        return of(ranges, KeyRange::first, KeyRange::last, new KeyOrder(key)::compareValues).stream()
                .map(section -> section.stream().map(KeyRange::file).toList())
                .toList();
    }

    /**
     * Groups ranges that overlap, directly or through others. Both ends belong to a range.
     */
    static <R, V> List<List<R>> of(List<R> ranges, Function<R, V> first, Function<R, V> last, Comparator<V> order)
    {
        List<List<R>> sections = new ArrayList<>();
        V end = null;
        for (R range : ranges.stream().sorted(Comparator.comparing(first, order)).toList()) {
            if (end == null || order.compare(first.apply(range), end) > 0) {
                sections.add(new ArrayList<>());
            }
            sections.getLast().add(range);
            end = end == null ? last.apply(range) : Comparators.max(end, last.apply(range), order);
        }
        return sections;
    }

    private record KeyRange<T>(T file, List<@Nullable Object> first, List<@Nullable Object> last) {}
}
