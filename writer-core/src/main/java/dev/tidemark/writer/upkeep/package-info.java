/**
 * Keeps a table's history within its bounds: expiry, tags, branches, rollback and the removal of orphans.
 * <p>
 * One rule makes all of it safe against failures and against itself. Whatever removes a version deletes that version's own
 * file <em>first</em>, then looks at what the remaining versions of all branches use, and only then deletes what they do not.
 * Whatever adds a version writes its file first, and then checks that its source still exists. So a failure leaves orphans at
 * worst, and of two that race at least one sees the other.
 */
@NullMarked
package dev.tidemark.writer.upkeep;

import org.jspecify.annotations.NullMarked;
