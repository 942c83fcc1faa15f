/**
 * Reads a state that is rebuilt from a tag and the records that were committed after it.
 */
@NullMarked
package dev.tidemark.reader.rebuild;

import org.jspecify.annotations.NullMarked;
