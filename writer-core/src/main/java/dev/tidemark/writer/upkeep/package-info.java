/**
 * Keeps a table's history within its bounds: expiry, tags, branches, rollback and the removal of orphans. All public types but {@code HistoryOptions} are API.
 * <p>
 * A version is a snapshot, a tag or a changelog record. Whatever removes a version deletes that version's own file <em>first</em>, then looks at
 * what the remaining versions of all branches use, and only then deletes the other files. Whatever adds a version writes its file first, and then
 * checks that its source still exists. So a failure leaves orphans at worst. And if snapshot 5 is tagged while it expires, either the expiry sees
 * the tag and keeps the files, or the tagging sees that 5 is gone and deletes the tag again.
 */
@NullMarked
package dev.tidemark.writer.upkeep;

import org.jspecify.annotations.NullMarked;
