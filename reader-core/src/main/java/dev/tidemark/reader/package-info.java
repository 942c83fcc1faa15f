/**
 * Reads Paimon tables.
 */
@NullMarked
package dev.tidemark.reader;

import org.jspecify.annotations.NullMarked;
