/**
 * A table's changes as JSON lines.
 */
@NullMarked
package dev.tidemark.ingest.tail;

import org.jspecify.annotations.NullMarked;
