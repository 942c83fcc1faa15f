package dev.tidemark.reader.changes;

import dev.tidemark.Internal;

/**
 * What a {@link ChangeStream} promises beyond the table's own changes.
 *
 * @param asRead whether every commit comes as the difference that readers saw, whatever changelog the table has. Rows are then whole and merged,
 *         and an update is its old row followed at once by its new one.
 * @param repeatable whether what was not acknowledged comes again in the same commits after a restart, the first full state included
 */
@Internal
public record Following(boolean asRead, boolean repeatable)
{
    public static final Following OWN_CHANGES = new Following(false, false);
}
