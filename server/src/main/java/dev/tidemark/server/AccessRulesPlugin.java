package dev.tidemark.server;

import io.trino.plugin.base.security.FileBasedSystemAccessControl;
import io.trino.plugin.base.security.ForwardingSystemAccessControl;
import io.trino.spi.Plugin;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.SystemAccessControl;
import io.trino.spi.security.SystemAccessControlFactory;
import io.trino.spi.security.SystemSecurityContext;

import java.util.List;
import java.util.Map;

/**
 * Trino's file-based access control, which by itself fails with an internal error on every statement about branches.
 * Here a table's branches are shown to those who may see its columns, and changed by its owners.
 */
public final class AccessRulesPlugin
        implements Plugin, SystemAccessControlFactory
{
    public static final String NAME = "tidemark-file";

    @Override
    public Iterable<SystemAccessControlFactory> getSystemAccessControlFactories()
    {
        return List.of(this);
    }

    @Override
    public String getName()
    {
        return NAME;
    }

    @Override
    public SystemAccessControl create(Map<String, String> config, SystemAccessControlContext context)
    {
        return new WithBranches(new FileBasedSystemAccessControl.Factory().create(config, context));
    }

    private static final class WithBranches
            extends ForwardingSystemAccessControl
    {
        private final SystemAccessControl rules;

        WithBranches(SystemAccessControl rules)
        {
            this.rules = rules;
        }

        @Override
        protected SystemAccessControl delegate()
        {
            return rules;
        }

        @Override
        public void checkCanShowBranches(SystemSecurityContext context, CatalogSchemaTableName table)
        {
            rules.checkCanShowColumns(context, table);
        }

        @Override
        public void checkCanCreateBranch(SystemSecurityContext context, CatalogSchemaTableName table, String branch)
        {
            checkOwner(context, table);
        }

        @Override
        public void checkCanDropBranch(SystemSecurityContext context, CatalogSchemaTableName table, String branch)
        {
            checkOwner(context, table);
        }

        @Override
        public void checkCanFastForwardBranch(SystemSecurityContext context, CatalogSchemaTableName table, String source, String target)
        {
            checkOwner(context, table);
        }

        private void checkOwner(SystemSecurityContext context, CatalogSchemaTableName table)
        {
            rules.checkCanSetTableProperties(context, table, Map.of());
        }
    }
}
