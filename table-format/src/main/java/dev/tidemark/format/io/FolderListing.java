package dev.tidemark.format.io;

import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import dev.tidemark.Internal;
import io.trino.filesystem.FileEntry;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * One listing of a folder of small files whose names are reused, such as tags. It reads a file only if the listing shows it changed since this
 * process last read it.
 * <p>
 * A file counts as unchanged while it has the same path, length and time of modification. Two things could change it and leave those as they were:
 * <ul>
 * <li>A second write within one tick of the store's clock, which is a second on S3. So content is kept only if it was read after that tick. A later
 * time on another file of the listing proves that, and so does having seen this file a while ago. The store's clock is never compared with ours.
 * <li>A rename, which keeps the time, of a twin with the same length and time. So twins are all read again when one of them comes or goes.
 * </ul>
 */
@Internal
public final class FolderListing
{
    private static final Duration LONGEST_TICK = Duration.ofSeconds(2);
    // Of decoded content, for each byte of its file
    private static final int BYTES_FACTOR = 2;

    private final Storage storage;
    // The sum of the hashes of their paths
    private final Map<Stamp, Long> namesOfTwins = new HashMap<>();
    private final Instant newest;

    public FolderListing(Storage storage, Collection<FileEntry> files)
    {
        this.storage = storage;
        for (FileEntry file : files) {
            namesOfTwins.merge(Stamp.of(file), Hashing.farmHashFingerprint64().hashString(file.location().path(), UTF_8).asLong(), Long::sum);
        }
        this.newest = files.stream().map(FileEntry::lastModified).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
    }

    /**
     * The content of some of the listed files, in their order. It is empty for one that has gone since.
     *
     * @param reader reads a file from the store. For one path it must always give the same type, and an immutable one.
     */
    public <T> List<Optional<T>> read(List<FileEntry> files, Function<FileEntry, Optional<T>> reader)
    {
        List<Known<T>> known = files.stream().map(this::<T>known).toList();
        List<Optional<T>> contents = new ArrayList<>(Lists.transform(known, file -> file.content));
        List<Integer> unread = IntStream.range(0, files.size()).filter(index -> contents.get(index).isEmpty()).boxed().toList();
        Iterator<Optional<T>> read = ConcurrentReads.map(unread.stream(), index -> load(files.get(index), known.get(index), reader)).iterator();
        unread.forEach(index -> contents.set(index, read.next()));
        return contents;
    }

    private <T> Known<T> known(FileEntry file)
    {
        Stamp stamp = Stamp.of(file);
        Instant time = stamp.modified();
        String key = file.location() + "#listed#" + stamp.length() + "#" + time.getEpochSecond() + "." + time.getNano() + "#" + namesOfTwins.get(stamp);
        return storage.cache().get(key, Known<T>::new, _ -> BYTES_FACTOR * file.length());
    }

    private <T> Optional<T> load(FileEntry file, Known<T> known, Function<FileEntry, Optional<T>> reader)
    {
        Instant modified = file.lastModified();
        Duration tick = modified.getNano() == 0 ? LONGEST_TICK : Duration.ZERO;
        boolean tickIsOver = newest.isAfter(modified.plus(tick)) || System.nanoTime() - known.firstSeen > LONGEST_TICK.toNanos();
        Optional<T> content = reader.apply(file);
        // A store that keeps no times gives the epoch
        if (tickIsOver && modified.isAfter(Instant.EPOCH)) {
            known.content = content;
        }
        return content;
    }

    private record Stamp(long length, Instant modified)
    {
        static Stamp of(FileEntry file)
        {
            return new Stamp(file.length(), file.lastModified());
        }
    }

    private static final class Known<T>
    {
        private final long firstSeen = System.nanoTime();
        private volatile Optional<T> content = Optional.empty();
    }
}
