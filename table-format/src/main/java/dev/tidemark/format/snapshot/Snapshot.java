package dev.tidemark.format.snapshot;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.collect.ImmutableMap;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.manifest.ManifestList;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * One committed state of a branch. Its id is not an identity: a rollback frees ids for reuse. Jackson carries it as the text of its file.
 *
 * @param schemaId the newest schema at the time of the commit
 * @param baseManifestList the files before this commit
 * @param deltaManifestList the files that this commit added and deleted
 * @param indexManifest all live index files
 * @param totalRecordCount the rows of all live files, old versions and retractions included
 */
@Api
public record Snapshot(
        long id,
        Optional<String> uuid,
        long schemaId,
        ManifestList baseManifestList,
        ManifestList deltaManifestList,
        Optional<ManifestList> changelogManifestList,
        Optional<String> indexManifest,
        String commitUser,
        long commitIdentifier,
        CommitKind commitKind,
        long timeMillis,
        OptionalLong totalRecordCount,
        OptionalLong deltaRecordCount,
        OptionalLong changelogRecordCount,
        OptionalLong watermark,
        Optional<String> statistics,
        Map<String, String> properties,
        OptionalLong nextRowId,
        Optional<String> operation)
{
    public Snapshot
    {
        properties = ImmutableMap.copyOf(properties);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Snapshot fromJson(String json)
    {
        return SnapshotJson.read(JsonObject.parse(json.getBytes(UTF_8)));
    }

    @JsonValue
    public String toJson()
    {
        return SnapshotJson.write(this).toString();
    }

    public Instant time()
    {
        return Instant.ofEpochMilli(timeMillis);
    }

    public Snapshot withTime(long newTimeMillis)
    {
        return with(newTimeMillis, properties);
    }

    @Internal
    public Snapshot withProperties(Map<String, String> newProperties)
    {
        return with(timeMillis, newProperties);
    }

    private Snapshot with(long newTimeMillis, Map<String, String> newProperties)
    {
        return new Snapshot(
                id,
                uuid,
                schemaId,
                baseManifestList,
                deltaManifestList,
                changelogManifestList,
                indexManifest,
                commitUser,
                commitIdentifier,
                commitKind,
                newTimeMillis,
                totalRecordCount,
                deltaRecordCount,
                changelogRecordCount,
                watermark,
                statistics,
                newProperties,
                nextRowId,
                operation);
    }

    /**
     * No other commit with this id has the same.
     */
    String deltaListName()
    {
        return deltaManifestList.fileName();
    }

    /**
     * Whether both are the same commit, and not just two holders of one id.
     */
    public boolean isSameCommit(Snapshot other)
    {
        return id == other.id && deltaListName().equals(other.deltaListName());
    }
}
