package dev.tidemark.trino.materialized;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.schema.ViewMark;
import dev.tidemark.format.type.Field;
import io.airlift.json.JsonCodec;
import io.airlift.json.JsonCodecFactory;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeId;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;

/**
 * The definition of a materialized view, as the JSON in an option of its table. The comments are those of the table and its columns.
 *
 * @param id differs for each {@code CREATE}, and ties a refresh to the definition that it ran
 * @param named the relations of the view's catalog that the text named when it was created
 */
@Internal
public record StoredDefinition(
        String id,
        String sql,
        Optional<String> catalog,
        Optional<String> schema,
        List<Column> columns,
        Optional<Long> gracePeriodMillis,
        Optional<WhenStaleBehavior> whenStale,
        Optional<String> owner,
        List<CatalogSchemaName> path,
        List<CatalogSchemaTableName> named)
{
    private static final JsonCodec<StoredDefinition> CODEC = new JsonCodecFactory().jsonCodec(StoredDefinition.class);

    public StoredDefinition
    {
        requireNonNull(id, "id is null");
        requireNonNull(sql, "sql is null");
        columns = ImmutableList.copyOf(columns);
        path = ImmutableList.copyOf(path);
        named = ImmutableList.copyOf(named);
    }

    static StoredDefinition of(ConnectorMaterializedViewDefinition view, List<CatalogSchemaTableName> named)
    {
        return new StoredDefinition(
                UUID.randomUUID().toString(),
                view.getOriginalSql(),
                view.getCatalog(),
                view.getSchema(),
                view.getColumns().stream().map(column -> new Column(column.getName(), column.getType())).toList(),
                view.getGracePeriod().map(Duration::toMillis),
                view.getWhenStaleBehavior(),
                view.getOwner(),
                view.getPath(),
                named);
    }

    static StoredDefinition read(SchemaTableName name, TableSchema storage)
    {
        try {
            return CODEC.fromJson(storage.options().get(ViewMark.OPTION).orElseThrow(() -> new MaterializedViewNotFoundException(name)));
        }
        catch (IllegalArgumentException e) {
            String message = "The definition of materialized view '%s' is damaged. Restore its option '%s', or drop its table with Flink or Spark";
            throw error(PAIMON_BAD_METADATA, e, message, name, ViewMark.OPTION);
        }
    }

    String toJson()
    {
        return CODEC.toJson(this);
    }

    ConnectorMaterializedViewDefinition toTrino(CatalogSchemaTableName name, TableSchema storage)
    {
        List<ConnectorMaterializedViewDefinition.Column> described = columns.stream()
                .map(column -> new ConnectorMaterializedViewDefinition.Column(
                        column.name(), column.type(), storage.field(column.name().toLowerCase(ENGLISH)).flatMap(Field::description)))
                .toList();
        return new ConnectorMaterializedViewDefinition(
                sql, Optional.of(name), catalog, schema, described, gracePeriodMillis.map(Duration::ofMillis), whenStale, storage.comment(), owner, path);
    }

    public record Column(String name, TypeId type) {}
}
