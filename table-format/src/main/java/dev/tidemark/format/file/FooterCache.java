package dev.tidemark.format.file;

import dev.tidemark.Internal;
import dev.tidemark.format.io.MetadataCache;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * Where the readers of one file keep what they learn of its layout, and the columns that they decode.
 *
 * @param identity differs between any two files that have had the same path
 */
@Internal
public record FooterCache(MetadataCache cache, ColumnCache columns, String identity)
{
    public static final FooterCache NONE = new FooterCache(new MetadataCache(0), "");

    public FooterCache(MetadataCache cache, String identity)
    {
        this(cache, ColumnCache.OFF, identity);
    }

    public <T> T get(String part, Loader<T> loader, ToLongFunction<T> retainedBytes)
    {
        Supplier<T> unchecked = () -> {
            try {
                return loader.load();
            }
            catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        };
        return identity.isEmpty() ? unchecked.get() : cache.get(identity + "#" + part, unchecked, retainedBytes);
    }

    public interface Loader<T>
    {
        T load()
                throws IOException;
    }
}
