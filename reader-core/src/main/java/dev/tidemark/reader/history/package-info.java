/**
 * How rows changed: the difference of two states, the versions of a key, and the health of a table.
 */
@NullMarked
package dev.tidemark.reader.history;

import org.jspecify.annotations.NullMarked;
