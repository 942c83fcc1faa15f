package dev.tidemark.format.snapshot;

import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import dev.tidemark.Internal;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Describes the snapshot of a tag that was made from the history archive. It is no commit of the table, and shares no file with one.
 * <p>
 * Its id is negative. Paimon sorts tags by id, and when it expires a snapshot or deletes a tag it spares only the files of the
 * nearest tags. Say tag A holds snapshot 3, and a copy of snapshot 5 had the id 5. Paimon would then ask only the copy about the
 * files that snapshot 8 removes, and delete those of A. Paimon also takes two tags with one id for the same state, so each copy has
 * an id of its own.
 *
 * @param commitId the snapshot whose rows it holds
 * @param step where the archive has them
 */
@Internal
public record StateCopy(long commitId, String archiveId, long step)
{
    private static final String COMMIT = "tidemark.copy.snapshot-id";
    private static final String ARCHIVE = "tidemark.copy.archive";
    private static final String STEP = "tidemark.copy.step";
    private static final int RANDOM_BITS = 20;
    // Far enough from the least long for ids to be subtracted from each other
    private static final long FIRST_ID = -(5L << 60);
    private static final long END_OF_IDS = -(1L << 40);

    /**
     * The ids of copies are in the order of their times.
     */
    public static long newId(long timeMillis)
    {
        long time = Math.clamp(timeMillis, 0, 1L << 42);
        return FIRST_ID + (time << RANDOM_BITS) + ThreadLocalRandom.current().nextInt(1 << RANDOM_BITS);
    }

    public static boolean isCopyId(long id)
    {
        return id < END_OF_IDS;
    }

    public static boolean isCopy(Snapshot snapshot)
    {
        return isCopyId(snapshot.id());
    }

    public static Optional<StateCopy> of(Snapshot snapshot)
    {
        Map<String, String> properties = snapshot.properties();
        Long commitId = Longs.tryParse(properties.getOrDefault(COMMIT, ""));
        Long step = Longs.tryParse(properties.getOrDefault(STEP, ""));
        if (!isCopy(snapshot) || commitId == null || step == null) {
            return Optional.empty();
        }
        return Optional.of(new StateCopy(commitId, properties.getOrDefault(ARCHIVE, ""), step));
    }

    /**
     * The id to show for a snapshot: its own, or that of the commit which it is a copy of.
     */
    public static long shownId(Snapshot snapshot)
    {
        return of(snapshot).map(StateCopy::commitId).orElse(snapshot.id());
    }

    public Map<String, String> toProperties()
    {
        return ImmutableMap.of(COMMIT, Long.toString(commitId), ARCHIVE, archiveId, STEP, Long.toString(step));
    }
}
