package dev.tidemark.format.schema;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * The schema files of one branch. Each is read once per instance; which is the latest is looked up every time.
 * <p>
 * A schema that replaces the whole definition has to arrive together with its data. Its file carries a mark, which Paimon
 * ignores, and it is passed over until a snapshot has been committed under it.
 */
public final class Schemas
{
    private static final String PREFIX = "schema-";
    private static final String REPLACEMENT_MARK = "replacesTable";

    private final Storage storage;
    private final String directory;
    private final LongSupplier committedSchemaId;
    private final Map<Long, Stored> known = new ConcurrentHashMap<>();

    /**
     * @param committedSchemaId gives the schema id of the latest snapshot, or -1
     */
    public Schemas(Storage storage, String directory, LongSupplier committedSchemaId)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.directory = requireNonNull(directory, "directory is null");
        this.committedSchemaId = requireNonNull(committedSchemaId, "committedSchemaId is null");
    }

    public List<Long> ids()
    {
        return storage.listNumbered(directory, PREFIX);
    }

    public boolean exist()
    {
        return !ids().isEmpty();
    }

    public TableSchema get(long id)
    {
        return stored(id).schema();
    }

    public boolean isReplacement(long id)
    {
        return stored(id).replacement();
    }

    /**
     * The schema in force.
     */
    public TableSchema latest()
    {
        return latest(committedSchemaId);
    }

    /**
     * The schema in force for a reader that has found this snapshot to be the latest.
     */
    public TableSchema latestFor(Optional<Snapshot> snapshot)
    {
        return latest(() -> snapshot.map(Snapshot::schemaId).orElse(-1L));
    }

    public List<TableSchema> all()
    {
        return ids().stream().map(this::get).collect(toImmutableList());
    }

    /**
     * Whether the file of a schema is still the one that it was read from, and not that of a table made after a drop.
     */
    public boolean stillHolds(TableSchema schema)
    {
        return read(schema.id()).filter(stored -> stored.schema().timeMillis() == schema.timeMillis()).isPresent();
    }

    /**
     * @return false if a schema with this id exists
     */
    public boolean create(TableSchema schema)
    {
        return create(schema.id(), SchemaJson.write(schema));
    }

    /**
     * @return false if a schema with this id exists
     */
    public boolean createReplacement(TableSchema schema)
    {
        return create(schema.id(), SchemaJson.write(schema).put(REPLACEMENT_MARK, true));
    }

    public String path(long id)
    {
        return directory + "/" + PREFIX + id;
    }

    private boolean create(long id, ObjectNode json)
    {
        return storage.createIfAbsent(path(id), JsonObject.toBytes(json));
    }

    private TableSchema latest(LongSupplier committed)
    {
        for (long id : ids().reversed()) {
            if (!isReplacement(id) || committed.getAsLong() >= id) {
                return get(id);
            }
        }
        throw Storage.missing(path(0), null);
    }

    private Stored stored(long id)
    {
        Stored stored = known.get(id);
        if (stored == null) {
            stored = read(id).orElseThrow(() -> Storage.missing(path(id), null));
            known.put(id, stored);
        }
        return stored;
    }

    private Optional<Stored> read(long id)
    {
        return storage.readIfExists(path(id), bytes -> {
            JsonObject json = JsonObject.parse(bytes);
            TableSchema schema = SchemaJson.read(json);
            checkArgument(schema.id() == id, "it holds schema %s", schema.id());
            return new Stored(schema, json.find(REPLACEMENT_MARK).isPresent());
        });
    }

    private record Stored(TableSchema schema, boolean replacement) {}
}
