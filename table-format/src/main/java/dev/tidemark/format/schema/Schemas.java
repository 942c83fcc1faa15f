package dev.tidemark.format.schema;

import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.io.Storage;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * The schema files of one branch. Each is read once per instance; which is the latest is looked up every time.
 */
public final class Schemas
{
    private static final String PREFIX = "schema-";

    private final Storage storage;
    private final String directory;
    private final Map<Long, TableSchema> known = new ConcurrentHashMap<>();

    public Schemas(Storage storage, String directory)
    {
        this.storage = requireNonNull(storage, "storage is null");
        this.directory = requireNonNull(directory, "directory is null");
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
        TableSchema schema = known.get(id);
        if (schema == null) {
            schema = storage.readIfExists(path(id), bytes -> parse(id, bytes)).orElseThrow(() -> Storage.missing(path(id), null));
            known.put(id, schema);
        }
        return schema;
    }

    public TableSchema latest()
    {
        List<Long> ids = ids();
        return get(ids.isEmpty() ? 0 : ids.getLast());
    }

    public List<TableSchema> all()
    {
        return ids().stream().map(this::get).collect(toImmutableList());
    }

    /**
     * @return false if a schema with this id exists
     */
    public boolean create(TableSchema schema)
    {
        return storage.createIfAbsent(path(schema.id()), JsonObject.toBytes(SchemaJson.write(schema)));
    }

    public String path(long id)
    {
        return directory + "/" + PREFIX + id;
    }

    private static TableSchema parse(long id, byte[] bytes)
    {
        TableSchema schema = SchemaJson.read(JsonObject.parse(bytes));
        checkArgument(schema.id() == id, "it holds schema %s", schema.id());
        return schema;
    }
}
