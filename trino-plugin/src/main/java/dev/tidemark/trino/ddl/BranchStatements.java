package dev.tidemark.trino.ddl;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.writer.upkeep.Branching;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.session.PropertyMetadata;

import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.trino.catalog.Tables.branch;
import static io.trino.spi.session.PropertyMetadata.stringProperty;

/**
 * Trino's statements on the branches of one table.
 */
@Internal
public record BranchStatements(Table table, Clock clock)
{
    private static final String TAG = "tag";

    public static List<PropertyMetadata<?>> properties()
    {
        return ImmutableList.of(stringProperty(TAG, "Start the branch at this tag, rather than at the latest snapshot", null, false));
    }

    public void create(String name, Optional<String> from, SaveMode saveMode, Map<String, Object> properties)
    {
        if (exists(name)) {
            if (saveMode == SaveMode.IGNORE) {
                return;
            }
            if (saveMode == SaveMode.REPLACE) {
                throw unsupported("Cannot replace branch '%s' of table '%s' in one step, since a branch is a folder. Drop it first.", name, table.name());
            }
        }
        new Branching(from.map(base -> branch(table, base)).orElse(table), clock).create(name, Optional.ofNullable((String) properties.get(TAG)));
    }

    public boolean exists(String name)
    {
        return new Branching(table, clock).exists(name);
    }

    public void drop(String name)
    {
        new Branching(table, clock).drop(branch(table, name).branch());
    }

    /**
     * Gives the branch {@code source} the commits of {@code target}. The names are those of Trino's {@code ALTER BRANCH source FAST FORWARD TO target}.
     */
    public void fastForward(String source, String target)
    {
        new Branching(branch(table, source), clock).fastForwardTo(branch(table, target).branch());
    }
}
