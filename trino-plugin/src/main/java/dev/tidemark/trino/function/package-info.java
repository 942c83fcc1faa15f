/**
 * Table functions. Each checks access to its table and then becomes an ordinary scan, with pushdown.
 */
@NullMarked
package dev.tidemark.trino.function;

import org.jspecify.annotations.NullMarked;
