package dev.tidemark.conformance.sql;

import com.google.common.io.Resources;
import io.trino.plugin.base.security.FileBasedSystemAccessControl;
import io.trino.plugin.base.security.ForwardingSystemAccessControl;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.SystemAccessControl;
import io.trino.spi.security.SystemSecurityContext;

import java.util.Map;

/**
 * Trino's file-based access control. It fails on every statement about branches, so those are allowed here.
 */
final class FileRules
        extends ForwardingSystemAccessControl
{
    private final SystemAccessControl rules = new FileBasedSystemAccessControl.Factory()
            .create(Map.of("security.config-file", Resources.getResource(FileRules.class, "access-rules.json").getPath()), null);

    @Override
    protected SystemAccessControl delegate()
    {
        return rules;
    }

    @Override
    public void checkCanShowBranches(SystemSecurityContext context, CatalogSchemaTableName table) {}

    @Override
    public void checkCanCreateBranch(SystemSecurityContext context, CatalogSchemaTableName table, String branch) {}

    @Override
    public void checkCanDropBranch(SystemSecurityContext context, CatalogSchemaTableName table, String branch) {}

    @Override
    public void checkCanFastForwardBranch(SystemSecurityContext context, CatalogSchemaTableName table, String source, String target) {}
}
