/**
 * The breaks in a table's history: where its definition was replaced, and where a rollback has not finished. Internal.
 */
@NullMarked
package dev.tidemark.reader.lineage;

import org.jspecify.annotations.NullMarked;
