/**
 * Writes the history archive: adds the steps that only the table's own files have, and drops those whose retention has passed.
 */
@NullMarked
package dev.tidemark.writer.archive;

import org.jspecify.annotations.NullMarked;
