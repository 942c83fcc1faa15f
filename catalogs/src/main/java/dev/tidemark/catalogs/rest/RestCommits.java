package dev.tidemark.catalogs.rest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.CommitAuthority;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.PartitionPaths;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.SnapshotJson;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_FAILED;
import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_NOT_IMPLEMENTED;
import static java.util.stream.Collectors.groupingBy;

/**
 * Commits through the catalog. Of an external table the catalog keeps only the definition: Paimon's writers commit its snapshots to its folder.
 *
 * @param tableId lets the server refuse a commit to a table that has been dropped and created again
 */
record RestCommits(RestClient client, Optional<String> tableId, boolean external)
        implements CommitAuthority
{
    private static final Set<Integer> TURNED_AWAY = Set.of(HTTP_BAD_REQUEST, HTTP_NOT_FOUND, RestClient.HTTP_TOO_MANY_REQUESTS);

    @Override
    public Optional<Snapshot> latestSnapshot(Table table)
    {
        if (external) {
            return Optional.empty();
        }
        try {
            return client.get(path(table, "snapshot"), json -> json.find("snapshot")
                    .map(latest -> SnapshotJson.read(new JsonObject(latest).object("snapshot"))));
        }
        catch (RestException e) {
            if (e.status() == HTTP_NOT_IMPLEMENTED || (e.status() == HTTP_NOT_FOUND && e.resourceType().equals("SNAPSHOT"))) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public boolean publish(Table table, Snapshot snapshot)
    {
        return publishStamped(table, snapshot, Clock.fixed(snapshot.time(), ZoneOffset.UTC), () -> true).isPresent();
    }

    @Override
    public Optional<Snapshot> publishStamped(Table table, Snapshot snapshot, Clock clock, BooleanSupplier stillWanted)
    {
        if (external) {
            return FILE_SYSTEM.publishStamped(table, snapshot, clock, stillWanted);
        }
        ObjectNode request = commitRequest(table, snapshot.withTime(clock.millis()));
        if (!stillWanted.getAsBoolean()) {
            return Optional.empty();
        }
        // A busy catalog can put the request off for many seconds, so each try has its own time
        List<Snapshot> sent = new ArrayList<>();
        Supplier<ObjectNode> stampedRequest = () -> {
            sent.add(snapshot.withTime(clock.millis()));
            return request.set("snapshot", SnapshotJson.write(sent.getLast()));
        };
        try {
            boolean success = client.postFresh(path(table, "commit"), stampedRequest, json -> json.get("success").asBoolean());
            return success ? Optional.of(sent.getLast()) : Optional.empty();
        }
        catch (RestException e) {
            if (e.status() == HTTP_CONFLICT) {
                return Optional.empty();
            }
            throw TURNED_AWAY.contains(e.status()) ? notCommitted(table, e) : e;
        }
        catch (TrinoException e) {
            throw RestClient.wasNeverSent(e.getCause()) ? notCommitted(table, e) : e;
        }
    }

    @Override
    public boolean publish(Table table, TableSchema schema)
    {
        // The protocol has no conditional change of schema. Checking the id first makes a race with another ALTER short, but cannot rule it out.
        if (client.get(path(table), json -> json.getLong("schemaId")) != schema.id() - 1) {
            return false;
        }
        ObjectNode request = JsonObject.newNode();
        request.putArray("changes").addAll(SchemaDifference.between(table.schemas().get(schema.id() - 1), schema));
        client.post(path(table), request);
        return true;
    }

    @Override
    public Optional<String> versionKeeper()
    {
        return Optional.of("REST");
    }

    @Override
    public boolean ordersCommits()
    {
        return !external;
    }

    private ObjectNode commitRequest(Table table, Snapshot snapshot)
    {
        ObjectNode request = JsonObject.newNode();
        tableId.ifPresent(id -> request.put("tableId", id));
        try {
            table.snapshots().find(snapshot.id() - 1).flatMap(Snapshot::uuid).ifPresent(uuid -> request.put("baseSnapshotUuid", uuid));
            request.putArray("statistics").addAll(partitionChanges(table, snapshot));
        }
        catch (TrinoException e) {
            throw notCommitted(table, e);
        }
        return request;
    }

    private static TrinoException notCommitted(Table table, TrinoException cause)
    {
        return error(PAIMON_COMMIT_FAILED, cause, "Cannot commit to table '%s': %s", table, cause.getRawMessage());
    }

    // The catalog keeps running totals for each partition
    private static List<ObjectNode> partitionChanges(Table table, Snapshot snapshot)
    {
        TableSchema schema = table.schemas().get(snapshot.schemaId());
        PartitionPaths partitions = new PartitionPaths(schema.partitionFields(), schema.options());
        List<ObjectNode> changes = new ArrayList<>();
        table.manifests().entries(snapshot.deltaManifestList()).stream().collect(groupingBy(ManifestEntry::partition)).forEach((partition, entries) -> {
            ObjectNode change = JsonObject.newNode()
                    .put("recordCount", total(entries, DataFile::rowCount))
                    .put("fileSizeInBytes", total(entries, DataFile::fileSize))
                    .put("fileCount", total(entries, _ -> 1))
                    .put("lastFileCreationTime", snapshot.timeMillis())
                    .put("totalBuckets", entries.getLast().totalBuckets());
            partitions.texts(partition).forEach(change.putObject("spec")::put);
            changes.add(change);
        });
        return changes;
    }

    private static long total(List<ManifestEntry> entries, ToLongFunction<DataFile> measure)
    {
        return entries.stream().mapToLong(entry -> (entry.adds() ? 1 : -1) * measure.applyAsLong(entry.file())).sum();
    }

    private static List<String> path(Table table, String... rest)
    {
        TableName name = table.name();
        return RestClient.tablePath(table.isMainBranch() ? name : new TableName(name.database(), name.table() + "$branch_" + table.branch()), rest);
    }
}
