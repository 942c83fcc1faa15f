package dev.tidemark.trino.procedure;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import com.google.common.primitives.ImmutableLongArray;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.trino.procedure.SourceFiles.SourceFile;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.UUID.randomUUID;

/**
 * Keeps one call of {@code add_files} from repeating another.
 * <p>
 * Before it commits, a call writes the note {@code added-files/note-<id>}, with the latest snapshot id and a fingerprint of each file's
 * path, length and time. Its snapshot has the note's id as a property. So the later snapshots say whether a note counts: it does not if the call
 * was killed or rolled back, or if the table has been empty since. Once those snapshots have expired, it counts.
 */
final class AddedSources
{
    private static final String PROPERTY = "tidemark.added-files";
    private static final String PREFIX = "note-";

    private final Table table;
    private final String id = randomUUID().toString();
    private final Map<Long, String> pathsByFingerprint = new HashMap<>();

    AddedSources(Table table, List<SourceFile> files)
    {
        this.table = table;
        for (SourceFile file : files) {
            // Object stores give a file's time more exactly in a listing than by itself
            String facts = table.storage().identity(file.path()) + file.length() + "/" + file.modified().getEpochSecond();
            String exact = Storage.isLocal(Storage.location(file.path())) ? facts + "." + file.modified().toEpochMilli() : facts;
            pathsByFingerprint.put(Hashing.farmHashFingerprint64().hashString(exact, UTF_8).asLong(), file.path());
        }
    }

    /**
     * Fails if an earlier call has added any of the files.
     */
    void checkNew(Optional<Snapshot> latest)
    {
        for (String other : table.storage().listByPrefix(folder(), PREFIX).keySet()) {
            Cancellation.check();
            Optional<Note> note = other.equals(id) ? Optional.empty() : read(other);
            Optional<String> repeated = note.flatMap(found -> found.files().stream().mapToObj(pathsByFingerprint::get).filter(Objects::nonNull).findFirst());
            if (repeated.isPresent() && counts(other, note.orElseThrow().after(), latest)) {
                String advice = "Name only new files, or set force => true to add its rows again";
                throw error(ALREADY_EXISTS, "File already exists: %s was given to add_files of table %s before. %s", repeated.orElseThrow(), table, advice);
            }
        }
    }

    /**
     * Writes the note, and gives the properties for the snapshot.
     */
    Map<String, String> record()
    {
        ObjectNode note = JsonObject.newNode().put("after", table.snapshots().latest().map(Snapshot::id).orElse(0L));
        pathsByFingerprint.keySet().forEach(note.putArray("files")::add);
        table.storage().createIfAbsent(path(id), JsonObject.toBytes(note));
        return Map.of(PROPERTY, id);
    }

    /**
     * For a commit that has surely failed.
     */
    void forget()
    {
        table.storage().deleteUnused(List.of(path(id)));
    }

    private boolean counts(String noteId, long after, Optional<Snapshot> latest)
    {
        for (long snapshotId = latest.map(Snapshot::id).orElse(0L); snapshotId > after; snapshotId--) {
            Cancellation.check();
            Optional<Snapshot> snapshot = table.snapshots().find(snapshotId);
            if (snapshot.isEmpty() || noteId.equals(snapshot.orElseThrow().properties().get(PROPERTY))) {
                return true;
            }
            if (snapshot.orElseThrow().totalRecordCount().equals(OptionalLong.of(0))) {
                return false;
            }
        }
        return false;
    }

    // A note never changes
    private Optional<Note> read(String noteId)
    {
        Supplier<Optional<Note>> loader = () -> table.storage().readIfExists(path(noteId), bytes -> {
            JsonObject json = JsonObject.parse(bytes);
            return new Note(json.getLong("after"), ImmutableLongArray.copyOf(json.array("files").stream().mapToLong(JsonNode::asLong)));
        });
        return table.storage().cache().get(path(noteId), loader, note -> note.map(found -> (long) found.files().length() * Long.BYTES).orElse(0L));
    }

    private String folder()
    {
        return table.location() + "/added-files";
    }

    private String path(String noteId)
    {
        return folder() + "/" + PREFIX + noteId;
    }

    private record Note(long after, ImmutableLongArray files) {}
}
