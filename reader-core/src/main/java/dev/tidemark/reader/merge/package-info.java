/**
 * Merging sorted runs, column by column. Reads, flushes and compactions all go through it. Internal.
 * <p>
 * A {@link dev.tidemark.reader.merge.Window} holds every record of some range of keys, lined up by key.
 * {@code RecordsByAge} puts each key's records oldest first, and an {@code Engine} says what they add up to.
 */
@NullMarked
package dev.tidemark.reader.merge;

import org.jspecify.annotations.NullMarked;
