package dev.tidemark.trino.ddl;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.CatalogFolders;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.handle.TableReference;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.session.PropertyMetadata;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.trino.catalog.RelationName.toTableName;
import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The table property {@code location}.
 */
@Internal
public record TableLocations(Tables tables)
{
    public static final String PROPERTY = "location";

    static PropertyMetadata<?> property()
    {
        return new PropertyMetadata<>(PROPERTY, "Folder of the table", VARCHAR, Object.class, null, false, value -> value, Object::toString);
    }

    /**
     * Adds the location of a table that lies elsewhere, if a statement may name one. So what {@code SHOW CREATE TABLE} prints can always be run.
     */
    public ConnectorTableMetadata show(TableReference table, ConnectorTableMetadata metadata)
    {
        if (!tables.config().isTableLocationEnabled() || !tables.catalog().liesElsewhere(table.name(), table.location())) {
            return metadata;
        }
        Map<String, Object> properties = new TreeMap<>(metadata.getProperties());
        properties.put(PROPERTY, new Shown(table.location()));
        return new ConnectorTableMetadata(metadata.getTable(), metadata.getColumns(), properties, metadata.getComment());
    }

    /**
     * The vacant folder that a statement asks for; empty if it asks for none, or for the one that the table has or would get anyway.
     */
    public Optional<String> requested(ConnectorTableMetadata table, boolean replace)
    {
        if (!(table.getProperties().get(PROPERTY) instanceof String text)) {
            return Optional.empty();
        }
        PaimonConfig.checkEnabled(tables.config().isTableLocationEnabled(), "The table property location", PaimonConfig.TABLE_LOCATION_ENABLED);
        String location = CatalogFolders.parse(INVALID_TABLE_PROPERTY, text);
        TableName name = toTableName(table.getTable());
        Optional<Table> existing = tables.catalog().findTable(name);
        boolean usual = existing.or(() -> tables.catalog().plannedTable(name))
                .filter(known -> known.storage().identity(known.location()).equals(known.storage().identity(location)))
                .isPresent();
        if (usual || (existing.isPresent() && !replace)) {
            return Optional.empty();
        }
        if (existing.isPresent()) {
            throw error(INVALID_TABLE_PROPERTY, "Cannot replace table '%s' at %s: it keeps its location and history. Leave the property out", name, location);
        }
        tables.catalog().folders().checkVacant(name, location);
        return Optional.of(location);
    }

    /**
     * Not a string, so that it differs from what a user has typed when {@code LIKE ... INCLUDING PROPERTIES} hands it to a new table.
     */
    private record Shown(String location)
    {
        @Override
        public String toString()
        {
            return location;
        }
    }
}
