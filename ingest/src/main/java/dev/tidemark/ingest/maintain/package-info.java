/**
 * The work that a warehouse's writers leave undone: archiving history, and the compaction and upkeep of {@code write-only} tables.
 */
@NullMarked
package dev.tidemark.ingest.maintain;

import org.jspecify.annotations.NullMarked;
