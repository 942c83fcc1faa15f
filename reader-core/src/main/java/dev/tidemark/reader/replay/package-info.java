/**
 * Reads a state that is rebuilt from a tag and the records that were committed after it.
 */
@NullMarked
package dev.tidemark.reader.replay;

import org.jspecify.annotations.NullMarked;
