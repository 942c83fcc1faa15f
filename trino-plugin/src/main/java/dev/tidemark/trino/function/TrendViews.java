package dev.tidemark.trino.function;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.trino.catalog.RelationName;
import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.ConnectorViewDefinition.ViewColumn;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Optional;

/**
 * {@code t$by_minute}, {@code t$by_hour} and {@code t$by_day}. They are views that run as their reader, over {@link TableTrendFunction}:
 * of all that Trino reads on the workers, only a function lets a connector check the reader's rights on {@code t}.
 */
@Internal
public record TrendViews(CatalogName catalog, Tables tables)
{
    private static final String PREFIX = "by_";

    public Optional<ConnectorViewDefinition> find(ConnectorSession session, SchemaTableName name)
    {
        return RelationName.parse(name).flatMap(relation -> relation.suffix()
                .filter(suffix -> suffix.startsWith(PREFIX))
                .map(suffix -> suffix.substring(PREFIX.length()))
                .filter(unit -> TableTrendFunction.unit(unit).isPresent())
                .flatMap(unit -> tables.find(relation).map(table -> define(name, unit, tables.state(session, table)))));
    }

    private ConnectorViewDefinition define(SchemaTableName name, String unit, TableState state)
    {
        Trend.checkSupported(state);
        String table = name.getTableName().substring(0, name.getTableName().lastIndexOf('$'));
        String sql = "SELECT * FROM TABLE(system.%s(%s, %s, %s))".formatted(TableTrendFunction.NAME, quote(name.getSchemaName()), quote(table), quote(unit));
        List<ViewColumn> columns = PaimonColumnHandle.besideColumnsOf(state.schema(), Trend.columns(state.schema())).stream()
                .map(column -> new ViewColumn(
                        column.name(), column.type().getTypeId(), state.schema().fieldById(column.fieldId()).flatMap(Field::description)))
                .toList();
        return new ConnectorViewDefinition(
                sql, Optional.of(catalog.toString()), Optional.empty(), columns, Optional.empty(), Optional.empty(), true, List.of());
    }

    private static String quote(String text)
    {
        return "'" + text.replace("'", "''") + "'";
    }
}
