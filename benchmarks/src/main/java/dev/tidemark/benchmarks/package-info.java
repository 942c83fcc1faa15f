/**
 * Times Tidemark against Paimon's own library, on tables that the library writes.
 */
@NullMarked
package dev.tidemark.benchmarks;

import org.jspecify.annotations.NullMarked;
