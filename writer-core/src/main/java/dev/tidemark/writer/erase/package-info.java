/**
 * Erases keys from a table and from all its history, down to the bytes. {@link dev.tidemark.writer.erase.Eraser} is the entry point.
 */
@NullMarked
package dev.tidemark.writer.erase;

import org.jspecify.annotations.NullMarked;
