/**
 * Chooses the reader or the writer of a file by its format.
 */
@NullMarked
package dev.tidemark.format.file.open;

import org.jspecify.annotations.NullMarked;
