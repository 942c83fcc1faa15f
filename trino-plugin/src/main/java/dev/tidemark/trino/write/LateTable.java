package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.trino.handle.TableReference;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorTableCredentials;
import org.jspecify.annotations.Nullable;

import java.util.function.Consumer;
import java.util.function.Supplier;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TRANSACTION_ALREADY_ABORTED;
import static java.util.Objects.requireNonNull;

/**
 * The table of a {@code CREATE TABLE AS} in a catalog that picks the location, as a REST catalog does. Such a table has to exist before
 * its files can be written. Trino begins the statement for {@code EXPLAIN} too, but asks for a table's credentials only when it starts a
 * task. So the table is created then, and its location travels to the workers as those credentials. If the statement fails, the table is dropped.
 */
@Internal
public final class LateTable
{
    private static final Logger log = Logger.get(LateTable.class);

    private final Catalog catalog;
    private final Supplier<PaimonWriteHandle> creation;
    private @Nullable PaimonWriteHandle created;
    private boolean finished;
    private boolean ended;

    /**
     * @param creation creates the table, and fails if it exists
     */
    LateTable(Catalog catalog, Supplier<PaimonWriteHandle> creation)
    {
        this.catalog = requireNonNull(catalog, "catalog is null");
        this.creation = requireNonNull(creation, "creation is null");
    }

    /**
     * Creates the table, unless an earlier task or attempt has.
     */
    synchronized Place place()
    {
        if (ended) {
            throw error(TRANSACTION_ALREADY_ABORTED, "The statement has ended");
        }
        if (created == null) {
            created = creation.get();
        }
        return new Place(created);
    }

    synchronized void finish(Consumer<PaimonWriteHandle> commit)
    {
        commit.accept(place().handle());
        finished = true;
    }

    /**
     * Drops the table if the statement did not finish. A table that has a commit stays, since its rows may be another writer's.
     */
    synchronized void end()
    {
        boolean abandoned = !ended && !finished;
        ended = true;
        if (created == null || !abandoned) {
            return;
        }
        TableReference ours = created.table();
        try {
            catalog.findTable(ours.name())
                    .filter(table -> table.location().equals(ours.location()) && table.schemas().stillHolds(ours.schema())
                            && table.snapshots().latest().isEmpty())
                    .ifPresent(table -> catalog.dropTable(table.name()));
        }
        catch (TrinoException e) {
            log.warn("CREATE TABLE AS failed, and has left the empty table %s behind: %s", ours.name(), e.getMessage());
        }
    }

    /**
     * Stands for the table in the plan.
     */
    public record Handle(TableName name)
            implements ConnectorOutputTableHandle {}

    public record Place(PaimonWriteHandle handle)
            implements ConnectorTableCredentials {}
}
