package dev.tidemark.format.manifest;

import dev.tidemark.format.io.Bytes;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.row.BinaryRow;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.lang.Math.toIntExact;
import static java.util.Objects.requireNonNull;

/**
 * A decoded record of any kind of manifest. Fields are found by name, and one that the file lacks is null. Numbers are
 * {@code Long}, text is {@code String}, binary is {@code byte[]} and arrays are lists.
 */
record ManifestRecord(Function<String, @Nullable Object> values)
{
    <T> Optional<T> find(String name, Class<T> type)
    {
        return Optional.ofNullable(values.apply(name)).map(value -> cast(name, value, type));
    }

    <T> T get(String name, Class<T> type)
    {
        return cast(name, values.apply(name), type);
    }

    long getLong(String name)
    {
        return get(name, Long.class);
    }

    long count(String name)
    {
        long count = getLong(name);
        checkArgument(count >= 0, "%s is negative", name);
        return count;
    }

    int getInt(String name)
    {
        return toIntExact(getLong(name));
    }

    OptionalLong findLong(String name)
    {
        return find(name, Long.class).map(OptionalLong::of).orElseGet(OptionalLong::empty);
    }

    OptionalInt findInt(String name)
    {
        return find(name, Long.class).map(value -> OptionalInt.of(toIntExact(value))).orElseGet(OptionalInt::empty);
    }

    String fileName(String name)
    {
        return FileNames.checkStoredName(get(name, String.class));
    }

    BinaryRow row(String name)
    {
        return BinaryRow.fromBytes(get(name, byte[].class));
    }

    Optional<Bytes> findBytes(String name)
    {
        return find(name, byte[].class).map(Bytes::copyOf);
    }

    <T> Optional<List<T>> findList(String name, Class<T> type)
    {
        return findItems(name).map(items -> items.stream().map(item -> cast(name, item, type)).collect(toImmutableList()));
    }

    Optional<List<?>> findItems(String name)
    {
        return find(name, List.class).map(items -> (List<?>) items);
    }

    private static <T> T cast(String name, @Nullable Object value, Class<T> type)
    {
        checkArgument(type.isInstance(value), "%s is absent or has the wrong type", name);
        return type.cast(requireNonNull(value));
    }
}
