package dev.tidemark.format.snapshot;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.FileNames;
import dev.tidemark.format.io.FolderListing;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import io.trino.filesystem.FileEntry;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * The tag files of one branch. Names are case-sensitive.
 */
@Api
public final class Tags
{
    private static final String PREFIX = "tag-";
    private static final String CREATE_TIME = "tagCreateTime";
    private static final String TIME_RETAINED = "tagTimeRetained";
    private static final int NANO_DIGITS = 9;
    private static final int MAX_LISTINGS = 3;

    private final Storage storage;
    private final String directory;

    public Tags(Storage storage, String directory)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.directory = requireNonNull(directory, "directory is null");
    }

    public List<String> names()
    {
        return ImmutableList.copyOf(storage.listByPrefix(directory, PREFIX).keySet());
    }

    public Optional<Tag> find(String name)
    {
        return FileNames.isValid(name) ? read(name) : Optional.empty();
    }

    /**
     * All tags, by snapshot id and then by name.
     */
    public List<Tag> all()
    {
        return names().stream()
                .peek(_ -> Cancellation.check())
                .map(this::read)
                .flatMap(Optional::stream)
                .sorted(comparingLong(tag -> tag.snapshot().id()))
                .collect(toImmutableList());
    }

    /**
     * The same for one listing, and a read of each tag that is new or has changed since this process last read it.
     */
    @Internal
    public List<Tag> allCached()
    {
        for (int listings = 1; ; listings++) {
            List<FileEntry> files = List.copyOf(storage.listByPrefix(directory, PREFIX).values());
            List<Optional<Tag>> tags = new FolderListing(storage, files).read(files, this::read);
            // A tag that has gone may have been renamed
            if (listings == MAX_LISTINGS || tags.stream().allMatch(Optional::isPresent)) {
                return tags.stream().flatMap(Optional::stream).sorted(comparingLong(tag -> tag.snapshot().id())).collect(toImmutableList());
            }
        }
    }

    /**
     * Reads a file that a listing has shown in this folder.
     */
    @Internal
    public Optional<Tag> read(FileEntry file)
    {
        return read(file.location().fileName().substring(PREFIX.length()));
    }

    /**
     * @return false if the name is taken
     */
    public boolean create(Tag tag)
    {
        ObjectNode json = SnapshotJson.write(tag.snapshot());
        tag.createTime().ifPresent(time -> IntStream
                .of(time.getYear(), time.getMonthValue(), time.getDayOfMonth(), time.getHour(), time.getMinute(), time.getSecond(), time.getNano())
                .forEach(json.putArray(CREATE_TIME)::add));
        tag.timeRetained().ifPresent(time -> json.put(TIME_RETAINED, new BigDecimal(time.getSeconds()).add(BigDecimal.valueOf(time.getNano(), NANO_DIGITS))));
        return storage.createIfAbsent(path(FileNames.checkName("tag", tag.name())), JsonObject.toBytes(json));
    }

    /**
     * Deletes the tag's own file and nothing else.
     */
    public void delete(String name)
    {
        storage.delete(path(FileNames.checkName("tag", name)));
    }

    private String path(String name)
    {
        return directory + "/" + PREFIX + name;
    }

    private Optional<Tag> read(String name)
    {
        return storage.readIfExists(path(name), bytes -> parse(name, bytes));
    }

    @Internal
    public static Tag parse(String name, byte[] content)
    {
        JsonObject json = JsonObject.parse(content);
        return new Tag(name, SnapshotJson.read(json), json.find(CREATE_TIME).map(Tags::readTime), json.find(TIME_RETAINED).map(Tags::readDuration));
    }

    private static LocalDateTime readTime(JsonNode parts)
    {
        checkArgument(parts.isArray() && parts.size() >= 5, "'%s' is not a time", CREATE_TIME);
        int[] part = IntStream.range(0, 7).map(index -> parts.path(index).asInt()).toArray();
        return LocalDateTime.of(part[0], part[1], part[2], part[3], part[4], part[5], part[6]);
    }

    private static Duration readDuration(JsonNode seconds)
    {
        checkArgument(seconds.isNumber() && Math.abs(seconds.doubleValue()) < Long.MAX_VALUE, "'%s' is not a duration", TIME_RETAINED);
        return Duration.ofSeconds(seconds.longValue(), Math.round(seconds.doubleValue() % 1 * 1000) * 1_000_000);
    }
}
