package dev.tidemark.reader.plan;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.row.KeyOrder;
import dev.tidemark.format.type.Field;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Collection;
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
        KeyOrder order = new KeyOrder(key);
        List<KeyRange<T>> ranges = files.stream()
                .map(file -> KeyRange.of(key, file, dataFile.apply(file)))
                .sorted((left, right) -> order.compareValues(left.first(), right.first()))
                .toList();
        List<List<T>> sections = new ArrayList<>();
        List<@Nullable Object> end = null;
        for (KeyRange<T> range : ranges) {
            if (end == null || order.compareValues(range.first(), end) > 0) {
                sections.add(new ArrayList<>());
            }
            sections.getLast().add(range.file());
            if (end == null || order.compareValues(range.last(), end) > 0) {
                end = range.last();
            }
        }
        return sections;
    }

    private record KeyRange<T>(T file, List<@Nullable Object> first, List<@Nullable Object> last)
    {
        static <T> KeyRange<T> of(List<Field> key, T file, DataFile dataFile)
        {
            return new KeyRange<>(file, dataFile.minKey().values(key), dataFile.maxKey().values(key));
        }
    }
}
