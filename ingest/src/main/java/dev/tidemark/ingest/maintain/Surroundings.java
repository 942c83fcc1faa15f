package dev.tidemark.ingest.maintain;

import dev.tidemark.format.TableName;
import dev.tidemark.ingest.watch.Monitor;

import java.time.Clock;
import java.util.function.BooleanSupplier;

/**
 * What the work on all tables shares.
 *
 * @param stopped turns true when the process is asked to stop
 */
record Surroundings(MaintainOptions options, Monitor monitor, Clock clock, BooleanSupplier stopped)
{
    boolean isStopped()
    {
        return stopped.getAsBoolean();
    }

    /**
     * @param failure the start of the warning
     */
    Chore chore(String failure, TableName table)
    {
        return new Chore(failure, monitor, () -> monitor.maintenanceOf(table.toString()).failed(), clock);
    }
}
