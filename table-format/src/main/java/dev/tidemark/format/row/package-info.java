/**
 * Paimon's binary rows, and what is computed from them.
 */
@NullMarked
package dev.tidemark.format.row;

import org.jspecify.annotations.NullMarked;
