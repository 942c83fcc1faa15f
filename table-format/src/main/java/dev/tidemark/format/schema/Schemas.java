package dev.tidemark.format.schema;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.Api;
import dev.tidemark.Internal;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;

import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * The schema files of one branch. Each is read once per instance; which is the latest is looked up every time.
 * <p>
 * Some schemas have to take effect together with a change of the table's files. Such a schema is written first, with a mark that
 * Paimon ignores, and is passed over until the latest snapshot fits it:
 * <ul>
 * <li>that of a {@code CREATE OR REPLACE} or a rescale, until a snapshot has been committed under it;
 * <li>one that a rollback restores, until the snapshots of later schemas than the restored one are gone.
 * </ul>
 */
@Api
public final class Schemas
{
    private static final String PREFIX = "schema-";
    private static final String REPLACEMENT_MARK = "replacesTable";
    private static final String STAGED_MARK = "awaitsCommit";
    private static final String RESTORED_MARK = "restoresSchema";
    private static final String PROPERTIES = "tidemarkProperties";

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

    /**
     * Notes about the change that made a schema, such as its author. Unlike options, they do not pass to the next schema.
     */
    @Internal
    public Map<String, String> propertiesOf(long id)
    {
        return stored(id).properties();
    }

    public boolean isReplacement(long id)
    {
        return stored(id).marks().has(REPLACEMENT_MARK);
    }

    /**
     * Whether a schema takes effect with the first snapshot that is committed under it, rather than when it is written.
     */
    public boolean awaitsCommit(long id)
    {
        return isReplacement(id) || stored(id).marks().has(STAGED_MARK);
    }

    /**
     * The earlier schema whose definition a rollback has brought back under this id.
     */
    public OptionalLong restoredFrom(long id)
    {
        ObjectNode marks = stored(id).marks();
        return marks.has(RESTORED_MARK) ? OptionalLong.of(marks.get(RESTORED_MARK).asLong()) : OptionalLong.empty();
    }

    /**
     * Whether a schema is in force from the moment that it is written, as that of an {@code ALTER} is.
     */
    public boolean isImmediate(long id)
    {
        return stored(id).marks().isEmpty();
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
        return ids().stream().peek(_ -> Cancellation.check()).map(this::get).collect(toImmutableList());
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
     * Creates a schema with the time of its creation.
     *
     * @return it with that time; empty if a schema with this id exists
     */
    @Internal
    public Optional<TableSchema> createStamped(TableSchema schema, Map<String, String> properties, Clock clock)
    {
        Supplier<byte[]> content = () -> {
            ObjectNode json = SchemaJson.write(schema.withVersion(schema.id(), clock.millis()));
            if (!properties.isEmpty()) {
                properties.forEach(json.putObject(PROPERTIES)::put);
            }
            return JsonObject.toBytes(json);
        };
        return storage.createFresh(path(schema.id()), content)
                .map(stored -> schema.withVersion(schema.id(), SchemaJson.read(JsonObject.parse(stored)).timeMillis()));
    }

    /**
     * @return false if a schema with this id exists
     */
    public boolean createReplacement(TableSchema schema)
    {
        return create(schema.id(), SchemaJson.write(schema).put(REPLACEMENT_MARK, true));
    }

    /**
     * Writes a schema for the same columns that takes effect with the first snapshot under it.
     *
     * @return false if a schema with this id exists
     */
    public boolean createStaged(TableSchema schema)
    {
        return create(schema.id(), SchemaJson.write(schema).put(STAGED_MARK, true));
    }

    /**
     * Writes a schema that takes effect once the table has been rolled back to a snapshot of schema {@code restoredId} or an earlier one.
     *
     * @return false if a schema with this id exists
     */
    public boolean createRestored(TableSchema schema, long restoredId)
    {
        return create(schema.id(), SchemaJson.write(schema).put(RESTORED_MARK, restoredId));
    }

    /**
     * Writes a schema with the marks that it has in another branch.
     *
     * @return false if a schema with this id exists
     */
    public boolean createLike(TableSchema schema, Schemas source)
    {
        return create(schema.id(), SchemaJson.write(schema).setAll(source.stored(schema.id()).marks()));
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
            if (isImmediate(id) || fits(id, committed.getAsLong())) {
                return get(id);
            }
        }
        throw Storage.missing(path(0), null);
    }

    private boolean fits(long id, long committedId)
    {
        return committedId >= id || restoredFrom(id).stream().anyMatch(restored -> committedId <= restored);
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
            ObjectNode marks = JsonObject.newNode();
            Stream.of(REPLACEMENT_MARK, STAGED_MARK, RESTORED_MARK).forEach(mark -> json.find(mark).ifPresent(value -> marks.set(mark, value)));
            return new Stored(schema, marks, json.textMap(PROPERTIES));
        });
    }

    private record Stored(TableSchema schema, ObjectNode marks, Map<String, String> properties) {}
}
