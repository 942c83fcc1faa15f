/**
 * The versions of a table: snapshots, tags, branches and the positions of consumers.
 */
@NullMarked
package dev.tidemark.format.snapshot;

import org.jspecify.annotations.NullMarked;
