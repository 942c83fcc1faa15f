package dev.tidemark.format.erasure;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The record of one run of {@code erase}: who erased how many keys, and never which. It outlives the table's snapshots and its archive.
 *
 * @param snapshotId the commit that took the keys out of the table; empty until that is known to be made
 * @param finished empty while the run is under way, and for good if it failed
 * @param unreadFiles the uncommitted files that a finished run could not look into
 */
@Internal
public record KeyErasure(String id, Authorship author, long keyCount, Instant started, OptionalLong snapshotId, Optional<Instant> finished, long unreadFiles)
{
    private static final String PREFIX = "erasure-";
    private static final String MARK = "tidemark.erases";

    /**
     * The folder of a table in which erasing keeps its notes.
     */
    public static String folderOf(Table table)
    {
        return table.location() + "/erase";
    }

    /**
     * Oldest first.
     */
    public static List<KeyErasure> all(Table table)
    {
        return table.storage().listByPrefix(directory(table), PREFIX).keySet().stream()
                .flatMap(id -> table.storage().readOverwritten(path(table, id), bytes -> fromJson(id, JsonObject.parse(bytes))).stream())
                .sorted(Comparator.comparing(KeyErasure::started))
                .toList();
    }

    /**
     * The properties that mark a commit of an erasure. They name its commit user, since Paimon can copy properties to another commit.
     */
    public static Map<String, String> mark(String commitUser)
    {
        return Map.of(MARK, commitUser);
    }

    public static boolean hasMade(Snapshot commit)
    {
        return commit.commitUser().equals(commit.properties().get(MARK));
    }

    public KeyErasure committedAs(long newSnapshotId)
    {
        return new KeyErasure(id, author, keyCount, started, OptionalLong.of(newSnapshotId), finished, unreadFiles);
    }

    public KeyErasure finishedAt(Instant time, long unread)
    {
        return new KeyErasure(id, author, keyCount, started, snapshotId, Optional.of(time), unread);
    }

    public void save(Table table)
    {
        ObjectNode json = JsonObject.newNode().put("author", author.author());
        author.queryId().ifPresent(queryId -> json.put("queryId", queryId));
        json.put("keyCount", keyCount).put("started", started.toString());
        snapshotId.ifPresent(commit -> json.put("snapshotId", commit));
        finished.ifPresent(time -> json.put("finished", time.toString()).put("unreadFiles", unreadFiles));
        table.storage().overwrite(path(table, id), JsonObject.toBytes(json));
    }

    private static KeyErasure fromJson(String id, JsonObject json)
    {
        return new KeyErasure(
                id,
                new Authorship(json.text("author"), json.findText("queryId")),
                json.getLong("keyCount"),
                Instant.parse(json.text("started")),
                json.findLong("snapshotId"),
                json.findText("finished").map(Instant::parse),
                json.findLong("unreadFiles").orElse(0));
    }

    private static String directory(Table table)
    {
        return folderOf(table) + "/log";
    }

    private static String path(Table table, String id)
    {
        return directory(table) + "/" + PREFIX + id;
    }
}
