/**
 * The acceptance test of a table's merge rules.
 */
@NullMarked
package dev.tidemark.ingest.replay;

import org.jspecify.annotations.NullMarked;
