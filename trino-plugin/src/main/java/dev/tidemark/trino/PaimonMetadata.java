package dev.tidemark.trino;

import dev.tidemark.trino.catalog.Tables;
import dev.tidemark.trino.system.SystemTables;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.TrinoPrincipal;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;

final class PaimonMetadata
        extends ReadingMetadata
{
    PaimonMetadata(Tables tables, SystemTables systemTables, Executor executor)
    {
        super(tables, systemTables, executor);
    }

    @Override
    public void createSchema(ConnectorSession session, String schemaName, Map<String, Object> properties, TrinoPrincipal owner)
    {
        tables.checkWritable(session);
        tables.catalog().createDatabase(schemaName);
    }

    @Override
    public void dropSchema(ConnectorSession session, String schemaName, boolean cascade)
    {
        tables.checkWritable(session);
        tables.catalog().dropDatabase(schemaName, cascade);
    }

    @Override
    public void createView(ConnectorSession session, SchemaTableName viewName, ConnectorViewDefinition definition, Map<String, Object> viewProperties, boolean replace)
    {
        tables.checkWritable(session);
        views.create(viewName, definition, replace);
    }

    @Override
    public void refreshView(ConnectorSession session, SchemaTableName viewName, ConnectorViewDefinition definition)
    {
        tables.checkWritable(session);
        views.create(viewName, definition, true);
    }

    @Override
    public void renameView(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        tables.checkWritable(session);
        views.rename(source, target);
    }

    @Override
    public void dropView(ConnectorSession session, SchemaTableName viewName)
    {
        tables.checkWritable(session);
        views.drop(viewName);
    }

    @Override
    public void setViewComment(ConnectorSession session, SchemaTableName viewName, Optional<String> comment)
    {
        tables.checkWritable(session);
        views.setComment(viewName, comment);
    }

    @Override
    public void setViewColumnComment(ConnectorSession session, SchemaTableName viewName, String columnName, Optional<String> comment)
    {
        tables.checkWritable(session);
        views.setColumnComment(viewName, columnName, comment);
    }
}
