/**
 * What a table's history archive stores: its state, its log of steps, and its files of versions.
 */
@NullMarked
package dev.tidemark.reader.archive;

import org.jspecify.annotations.NullMarked;
