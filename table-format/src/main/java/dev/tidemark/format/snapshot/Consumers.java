package dev.tidemark.format.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static java.util.Objects.requireNonNull;

/**
 * The positions of streaming readers. Expiry keeps what they have not read.
 */
@Api
public final class Consumers
{
    private static final String PREFIX = "consumer-";
    private static final String NEXT_SNAPSHOT = "nextSnapshot";
    // Paimon ignores this field, and drops it when it moves the consumer
    private static final String BOOKMARK = "tidemarkBookmark";
    private static final String BASE_SUFFIX = ".base";
    private static final int MAX_READS = 5;

    private final Storage storage;
    private final String directory;

    public Consumers(Storage storage, String directory)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.directory = requireNonNull(directory, "directory is null");
    }

    /**
     * The first snapshot that the consumer has not read.
     */
    public Optional<Long> nextSnapshot(String id)
    {
        return read(id, Consumers::nextSnapshotIn);
    }

    @Internal
    public static long nextSnapshotIn(JsonObject position)
    {
        return position.getLong(NEXT_SNAPSHOT);
    }

    /**
     * What the consumer has noted about its position, beyond the id.
     */
    @Internal
    public <T> Optional<T> bookmark(String id, Function<JsonObject, T> parser)
    {
        return read(id, position -> position.find(BOOKMARK).map(JsonObject::new).map(parser)).flatMap(found -> found);
    }

    private <T> Optional<T> read(String id, Function<JsonObject, T> parser)
    {
        // Paimon overwrites the file in place, so it can be seen half written
        for (int attempt = 1; ; attempt++) {
            try {
                return storage.readOverwritten(path(id), bytes -> parser.apply(JsonObject.parse(bytes)));
            }
            catch (TrinoException e) {
                if (attempt == MAX_READS || !e.getErrorCode().equals(PAIMON_BAD_METADATA.toErrorCode())) {
                    throw e;
                }
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20L * attempt));
            }
        }
    }

    @Internal
    public Optional<Position> find(String id)
    {
        return Optional.ofNullable(storage.listByPrefix(directory, PREFIX).get(id))
                .flatMap(file -> nextSnapshot(id).map(next -> new Position(id, next, file.lastModified())));
    }

    public List<Position> all()
    {
        return storage.listByPrefix(directory, PREFIX).entrySet().stream()
                .peek(_ -> Cancellation.check())
                .flatMap(file -> nextSnapshot(file.getKey()).map(next -> new Position(file.getKey(), next, file.getValue().lastModified())).stream())
                .collect(toImmutableList());
    }

    /**
     * One position for each reader. The {@linkplain #baseOf second consumer} of a change stream is left out, or stands in for the first while
     * the stream is still at its first full state.
     */
    @Internal
    public List<Position> readers()
    {
        List<Position> all = all();
        Set<String> ids = all.stream().map(Position::consumerId).collect(toImmutableSet());
        return all.stream()
                .filter(position -> !isSecondOfAnother(position.consumerId(), ids))
                .map(position -> new Position(readerOf(position.consumerId()), position.nextSnapshot(), position.lastModified()))
                .collect(toImmutableList());
    }

    /**
     * Deletes both consumers of a reader, without reading them, so a damaged one goes too. The first goes last: a release that is cut short
     * leaves the reader its position.
     *
     * @return false if there is no such reader
     */
    @Internal
    public boolean release(String id)
    {
        Set<String> ids = storage.listByPrefix(directory, PREFIX).keySet();
        if (isSecondOfAnother(id, ids)) {
            return false;
        }
        List<String> own = Stream.of(baseOf(id), id).filter(ids::contains).toList();
        own.forEach(this::delete);
        return !own.isEmpty();
    }

    private static boolean isSecondOfAnother(String id, Set<String> ids)
    {
        return !readerOf(id).equals(id) && ids.contains(readerOf(id));
    }

    private static String readerOf(String id)
    {
        return id.endsWith(BASE_SUFFIX) ? id.substring(0, id.length() - BASE_SUFFIX.length()) : id;
    }

    public void set(String id, long nextSnapshot)
    {
        set(id, nextSnapshot, Optional.empty());
    }

    @Internal
    public void set(String id, long nextSnapshot, Optional<JsonObject> bookmark)
    {
        ObjectNode position = JsonObject.newNode().put(NEXT_SNAPSHOT, nextSnapshot);
        bookmark.ifPresent(fields -> position.set(BOOKMARK, fields.node()));
        storage.overwrite(path(id), JsonObject.toBytes(position));
    }

    /**
     * The second consumer of a change stream, which holds the snapshot before its next commit.
     */
    @Internal
    public static String baseOf(String id)
    {
        return id + BASE_SUFFIX;
    }

    public void delete(String id)
    {
        storage.delete(path(id));
    }

    private String path(String id)
    {
        return directory + "/" + PREFIX + FileNames.checkName("consumer", id);
    }

    public record Position(String consumerId, long nextSnapshot, Instant lastModified) {}
}
