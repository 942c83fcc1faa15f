package dev.tidemark.reader.changes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.archive.ArchiveMark;

import java.util.Optional;

/**
 * The state that a stream's changes so far add up to, as readers saw it. Unlike an id, it stays unambiguous across a rollback.
 *
 * @param identity the name of the commit's delta manifest list; empty before the first commit
 * @param mark the exact step, if the state was reached in the archive. A rollback's target is in the archive twice.
 * @param asRead whether the changes that follow have to be those that readers saw; see {@link Feed}
 */
record Bookmark(long snapshotId, String identity, Optional<ArchiveMark> mark, boolean asRead)
{
    static final Bookmark EMPTY_TABLE = new Bookmark(0, "", Optional.empty(), false);

    static Bookmark at(Snapshot commit, boolean asRead)
    {
        return new Bookmark(commit.id(), commit.deltaManifestList().fileName(), ArchiveMark.of(commit), asRead);
    }

    static Bookmark fromJson(JsonObject json)
    {
        Optional<ArchiveMark> mark = json.findText("archive").map(id -> new ArchiveMark(id, json.getLong("step"), ArchiveMark.Source.ARCHIVE));
        return new Bookmark(json.getLong("snapshot"), json.text("deltaManifestList"), mark, json.get("asRead").asBoolean());
    }

    JsonObject toJson()
    {
        ObjectNode json = JsonObject.newNode().put("snapshot", snapshotId).put("deltaManifestList", identity).put("asRead", asRead);
        mark.ifPresent(found -> json.put("archive", found.archiveId()).put("step", found.step()));
        return new JsonObject(json);
    }

    boolean isAt(Snapshot commit)
    {
        return snapshotId == commit.id() && identity.equals(commit.deltaManifestList().fileName());
    }

    /**
     * The same state, followed by the table's own changes.
     */
    Bookmark published()
    {
        return new Bookmark(snapshotId, identity, mark, false);
    }
}
