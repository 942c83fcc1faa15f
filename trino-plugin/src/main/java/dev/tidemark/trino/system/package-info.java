/**
 * The tables named {@code t$suffix}. They run on the coordinator, because only there does Trino let a system table
 * ask whether the user may read the base table.
 */
@NullMarked
package dev.tidemark.trino.system;

import org.jspecify.annotations.NullMarked;
