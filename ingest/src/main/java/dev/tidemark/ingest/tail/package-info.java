/**
 * Follows a table, and picks the changes to print or deliver.
 */
@NullMarked
package dev.tidemark.ingest.tail;

import org.jspecify.annotations.NullMarked;
