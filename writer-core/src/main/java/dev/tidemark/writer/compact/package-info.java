/**
 * Chooses files to compact and rewrites them through the reader's merge, with the changelog and the deletion vectors
 * that follow from it. Internal.
 */
@NullMarked
package dev.tidemark.writer.compact;

import org.jspecify.annotations.NullMarked;
