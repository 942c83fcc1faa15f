package dev.tidemark.writer.route;

import dev.tidemark.Internal;
import dev.tidemark.format.manifest.BucketId;
import it.unimi.dsi.fastutil.ints.IntArrayList;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Where the rows of one page go.
 */
@Internal
public final class Routes
{
    private final Map<BucketId, IntArrayList> positions = new LinkedHashMap<>();

    IntArrayList of(BucketId bucket)
    {
        return positions.computeIfAbsent(bucket, _ -> new IntArrayList());
    }

    public void forEach(BiConsumer<BucketId, IntArrayList> action)
    {
        positions.forEach(action);
    }
}
