package dev.tidemark.trino.ddl;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.View;
import io.airlift.json.JsonCodec;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.ConnectorViewDefinition.ViewColumn;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.ViewNotFoundException;

import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static io.airlift.json.JsonCodec.jsonCodec;

/**
 * Trino's views, kept in the catalog.
 */
@Internal
public record Views(Catalog catalog)
{
    private static final String DEFINITION = "trino.definition";
    private static final JsonCodec<ConnectorViewDefinition> CODEC = jsonCodec(ConnectorViewDefinition.class);

    public Optional<ConnectorViewDefinition> find(SchemaTableName name)
    {
        return catalog.findView(toTableName(name)).map(view -> {
            String definition = view.properties().get(DEFINITION);
            if (definition == null) {
                throw unsupported("View '%s' was not created by Trino", name);
            }
            try {
                return CODEC.fromJson(definition);
            }
            catch (IllegalArgumentException e) {
                throw error(PAIMON_BAD_METADATA, e, "The definition of view '%s' is damaged", name);
            }
        });
    }

    public void create(SchemaTableName name, ConnectorViewDefinition definition, boolean replace)
    {
        View view = new View(definition.getOriginalSql(), definition.getComment(), ImmutableMap.of(DEFINITION, CODEC.toJson(definition)));
        catalog.createView(toTableName(name), view, replace);
    }

    public void drop(SchemaTableName name)
    {
        catalog.dropView(toTableName(name));
    }

    public void rename(SchemaTableName source, SchemaTableName target)
    {
        create(target, get(source), false);
        drop(source);
    }

    public void setComment(SchemaTableName name, Optional<String> comment)
    {
        ConnectorViewDefinition view = get(name);
        replace(name, view, view.getColumns(), comment);
    }

    public void setColumnComment(SchemaTableName name, String columnName, Optional<String> comment)
    {
        ConnectorViewDefinition view = get(name);
        List<ViewColumn> columns = view.getColumns().stream()
                .map(column -> column.getName().equalsIgnoreCase(columnName) ? new ViewColumn(column.getName(), column.getType(), comment) : column)
                .toList();
        replace(name, view, columns, view.getComment());
    }

    private void replace(SchemaTableName name, ConnectorViewDefinition view, List<ViewColumn> columns, Optional<String> comment)
    {
        ConnectorViewDefinition changed = new ConnectorViewDefinition(
                view.getOriginalSql(), view.getCatalog(), view.getSchema(), columns, comment, view.getOwner(), view.isRunAsInvoker(), view.getPath());
        create(name, changed, true);
    }

    private ConnectorViewDefinition get(SchemaTableName name)
    {
        return find(name).orElseThrow(() -> new ViewNotFoundException(name));
    }
}
