/**
 * Reads any number of sorted files together, in order and in bounded memory.
 */
@NullMarked
package dev.tidemark.reader.sorted;

import org.jspecify.annotations.NullMarked;
