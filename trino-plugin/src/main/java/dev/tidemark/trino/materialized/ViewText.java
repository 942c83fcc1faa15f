package dev.tidemark.trino.materialized;

import com.google.common.hash.Hashing;
import io.trino.spi.connector.ConnectorViewDefinition;

import java.util.List;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The part of a view or materialized view that decides its rows. Comments are not in it.
 */
record ViewText(String sql, String fingerprint)
{
    static ViewText of(ConnectorViewDefinition view)
    {
        List<String> columns = view.getColumns().stream().map(column -> column.getName() + " " + column.getType().getId()).toList();
        List<String> path = view.getPath().stream().map(schema -> schema.getCatalogName() + "." + schema.getSchemaName()).toList();
        String text = String.join(
                "\0",
                view.getOriginalSql(),
                view.getCatalog().orElse(""),
                view.getSchema().orElse(""),
                view.getOwner().orElse(""),
                String.join(",", columns),
                String.join(",", path));
        return new ViewText(view.getOriginalSql(), Hashing.sha256().hashString(text, UTF_8).toString());
    }

    static ViewText of(StoredDefinition view)
    {
        return new ViewText(view.sql(), view.id());
    }
}
