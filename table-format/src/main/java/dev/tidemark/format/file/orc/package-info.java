/**
 * ORC files, through the column readers and the writer of Trino.
 */
@NullMarked
package dev.tidemark.format.file.orc;

import org.jspecify.annotations.NullMarked;
