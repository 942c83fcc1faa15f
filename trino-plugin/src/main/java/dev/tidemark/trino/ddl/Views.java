package dev.tidemark.trino.ddl;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.format.catalog.View;
import io.airlift.json.JsonCodec;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.ViewNotFoundException;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_METADATA;
import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static io.airlift.json.JsonCodec.jsonCodec;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Objects.requireNonNull;

/**
 * Trino's views, kept in the catalog.
 */
@Internal
public final class Views
{
    private static final String DEFINITION = "trino.definition";
    private static final JsonCodec<ConnectorViewDefinition> CODEC = jsonCodec(ConnectorViewDefinition.class);

    private final Catalog catalog;

    public Views(Catalog catalog)
    {
        this.catalog = requireNonNull(catalog, "catalog is null");
    }

    public Optional<ConnectorViewDefinition> find(SchemaTableName name)
    {
        return catalog.findView(toTableName(name)).map(view -> {
            String definition = view.properties().get(DEFINITION);
            if (definition == null) {
                throw new TrinoException(NOT_SUPPORTED, "View '%s' was not created by Trino".formatted(name));
            }
            try {
                return CODEC.fromJson(definition);
            }
            catch (IllegalArgumentException e) {
                throw new TrinoException(PAIMON_BAD_METADATA, "The definition of view '%s' is damaged".formatted(name), e);
            }
        });
    }

    public boolean exists(SchemaTableName name)
    {
        return catalog.findView(toTableName(name)).isPresent();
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
        List<ConnectorViewDefinition.ViewColumn> columns = view.getColumns().stream()
                .map(column -> column.getName().equalsIgnoreCase(columnName)
                        ? new ConnectorViewDefinition.ViewColumn(column.getName(), column.getType(), comment)
                        : column)
                .collect(toImmutableList());
        replace(name, view, columns, view.getComment());
    }

    private void replace(SchemaTableName name, ConnectorViewDefinition view, List<ConnectorViewDefinition.ViewColumn> columns, Optional<String> comment)
    {
        create(name,
                new ConnectorViewDefinition(
                        view.getOriginalSql(), view.getCatalog(), view.getSchema(), columns, comment, view.getOwner(), view.isRunAsInvoker(), view.getPath()),
                true);
    }

    private ConnectorViewDefinition get(SchemaTableName name)
    {
        return find(name).orElseThrow(() -> new ViewNotFoundException(name));
    }
}
