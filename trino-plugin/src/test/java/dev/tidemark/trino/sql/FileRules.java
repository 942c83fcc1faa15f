package dev.tidemark.trino.sql;

import com.google.common.io.Resources;
import io.trino.plugin.base.security.FileBasedSystemAccessControl;
import io.trino.plugin.base.security.ForwardingSystemAccessControl;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.SystemAccessControl;
import io.trino.spi.security.SystemSecurityContext;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Trino's file-based access control. It fails on every statement about branches, so those are allowed here.
 */
final class FileRules
        extends ForwardingSystemAccessControl
{
    private final SystemAccessControl rules;

    /**
     * @param folder for a copy of the rules, which may be in a jar
     */
    FileRules(Path folder)
    {
        Path file = folder.resolve("access-rules.json");
        try {
            Files.write(file, Resources.toByteArray(Resources.getResource(FileRules.class, "access-rules.json")));
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        rules = new FileBasedSystemAccessControl.Factory().create(Map.of("security.config-file", file.toString()), null);
    }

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
