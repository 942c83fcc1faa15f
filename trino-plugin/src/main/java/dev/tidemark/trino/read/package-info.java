/**
 * From a table handle to pages: pushdown, statistics, splits and page sources.
 */
@NullMarked
package dev.tidemark.trino.read;

import org.jspecify.annotations.NullMarked;
