package dev.tidemark.format.snapshot;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;

/**
 * Lets a compaction or an {@code ANALYZE} prove, after the snapshots before it have expired, that no data was committed since some earlier commit: its origin.
 * <p>
 * If 5 is an insert and 6 and 7 are compactions by Tidemark, all three have the origin 5. A commit that names no origin, as Paimon's do not, is its own.
 * The property also names the commit that it is about, since Paimon copies properties from one snapshot to another.
 */
@Internal
public final class UpkeepChain
{
    private static final String PROPERTY = "tidemark.upkeep-since";

    private UpkeepChain() {}

    public static boolean isUpkeep(Snapshot commit)
    {
        return commit.commitKind() == CommitKind.COMPACT || commit.commitKind() == CommitKind.ANALYZE;
    }

    /**
     * A name that no other commit has.
     */
    public static String nameOf(Snapshot commit)
    {
        return commit.deltaListName();
    }

    /**
     * The name of a commit after which there was only upkeep, up to this one.
     */
    public static String originOf(Snapshot commit)
    {
        String text = commit.properties().getOrDefault(PROPERTY, "");
        String own = " " + nameOf(commit);
        return isUpkeep(commit) && text.endsWith(own) ? text.substring(0, text.length() - own.length()) : nameOf(commit);
    }

    /**
     * Gives a commit the origin of the one before it, if it is upkeep.
     */
    public static Snapshot extend(Snapshot previous, Snapshot commit)
    {
        if (!isUpkeep(commit)) {
            return commit;
        }
        return commit.withProperties(ImmutableMap.<String, String>builder()
                .putAll(commit.properties())
                .put(PROPERTY, originOf(previous) + " " + nameOf(commit))
                .buildKeepingLast());
    }
}
