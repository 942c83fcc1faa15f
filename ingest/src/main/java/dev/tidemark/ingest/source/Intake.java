package dev.tidemark.ingest.source;

import dev.tidemark.Internal;
import dev.tidemark.ingest.event.BadEventException;
import dev.tidemark.ingest.watch.DeadLetters;
import org.jspecify.annotations.Nullable;

import java.util.function.Supplier;

/**
 * Decides what a bad record does to a load. With a dead-letter file the record goes there, and the load goes on. Without one the load
 * stops, after committing the good records that came before.
 *
 * @param allOrNothing whether the input is to be loaded in one commit, so that stopping commits nothing
 * @param committer commits the rows and the position that the source has reached
 */
@Internal
public record Intake(DeadLetters deadLetters, boolean allOrNothing, Runnable committer)
{
    /**
     * A record as it was read.
     *
     * @param place such as the file and line
     */
    public record Letter(String place, byte @Nullable [] key, byte @Nullable [] value) {}

    /**
     * @param work decodes or writes one record, and throws {@link BadEventException} if it is bad
     * @return false if the record became a dead letter
     */
    public boolean accept(Runnable work, Supplier<Letter> record)
    {
        try {
            work.run();
            return true;
        }
        catch (BadEventException e) {
            if (!deadLetters.keepsRecords() && !allOrNothing) {
                commit();
            }
            Letter letter = record.get();
            deadLetters.reject(letter.place(), letter.key(), letter.value(), e);
            return false;
        }
    }

    /**
     * For a pass ahead of the one that loads. A bad record stops it as it would stop the load, but is not yet written to the dead-letter file.
     */
    void rehearse(Runnable work, Supplier<Letter> record)
    {
        try {
            work.run();
        }
        catch (BadEventException e) {
            if (!deadLetters.keepsRecords()) {
                throw e.at(record.get().place());
            }
        }
    }

    /**
     * Dead letters reach the disk before the commit that moves past them.
     */
    public void commit()
    {
        deadLetters.sync();
        committer.run();
    }
}
