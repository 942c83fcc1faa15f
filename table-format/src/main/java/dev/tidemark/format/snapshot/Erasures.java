package dev.tidemark.format.snapshot;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tidemark.Api;
import dev.tidemark.format.io.Storage;

import java.time.Instant;
import java.util.List;
import java.util.Objects;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The spans of time whose commits a rollback has deleted. Without these notes, a query of a time in such a span would
 * return the snapshot before it, which is not what readers saw then. Paimon neither writes nor reads these files.
 */
@Api
public final class Erasures
{
    private static final String PREFIX = "erased-";

    private final Storage storage;
    private final String directory;

    public Erasures(Storage storage, String directory)
    {
        this.storage = storage;
        this.directory = directory;
    }

    public void add(Erasure erasure)
    {
        storage.overwrite(directory + "/" + PREFIX + erasure.from().toEpochMilli() + "_" + erasure.until().toEpochMilli(), new byte[0]);
    }

    public List<Erasure> all()
    {
        return storage.listByPrefix(directory, PREFIX).keySet().stream()
                .map(name -> Splitter.on('_').splitToStream(name).map(Longs::tryParse).filter(Objects::nonNull).map(Instant::ofEpochMilli).toList())
                .filter(ends -> ends.size() == 2)
                .map(ends -> new Erasure(ends.getFirst(), ends.getLast()))
                .collect(toImmutableList());
    }

    public record Erasure(Instant from, Instant until)
    {
        public boolean contains(Instant instant)
        {
            return !instant.isBefore(from) && instant.isBefore(until);
        }
    }
}
