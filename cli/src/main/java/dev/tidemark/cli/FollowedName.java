package dev.tidemark.cli;

import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.ingest.source.Metronome;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.TABLE_NOT_FOUND;

/**
 * Notices when the name that a tail was given stops meaning the table that it reads. The tail itself knows only the folder.
 */
final class FollowedName
{
    private final Catalog catalog;
    private final Table table;
    private final Consumer<String> warnings;
    private final Metronome lookups;
    private boolean warned;

    FollowedName(Catalog catalog, Table table, Duration interval, Consumer<String> warnings)
    {
        this.catalog = catalog;
        this.table = table;
        this.warnings = warnings;
        this.lookups = new Metronome(interval);
    }

    void checkWhenDue()
    {
        lookups.whenDue(() -> {
            Optional<String> folder = folderNow();
            if (folder.isEmpty() && !warned) {
                warnings.accept("The catalog has no table %s any more. Still following its folder %s".formatted(table.name(), table.location()));
                warned = true;
            }
            if (folder.filter(now -> !now.equals(table.location())).isPresent()) {
                String message = "The name %s now means the table at %s, and no longer that at %s. Start again to follow it";
                throw error(TABLE_NOT_FOUND, message, table.name(), folder.orElseThrow(), table.location());
            }
        });
    }

    /**
     * A folder that has been moved looks like a table that has lost its commits, for which the advice is another.
     */
    TrinoException explain(TrinoException failure)
    {
        if (folderNow().isPresent()) {
            return failure;
        }
        String message = "Table %s was renamed or dropped. If it was renamed, start again with its new name: its consumers have moved with it";
        return error(TABLE_NOT_FOUND, failure, message, table.name());
    }

    private Optional<String> folderNow()
    {
        try {
            return catalog.findTable(table.name()).map(Table::location);
        }
        catch (TrinoException _) {
            // A tail does not need its catalog, and goes on while that is down
            return Optional.of(table.location());
        }
    }
}
