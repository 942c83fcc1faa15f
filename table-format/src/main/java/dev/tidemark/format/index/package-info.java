/**
 * Index files: deletion vectors, and the key hashes of dynamic buckets.
 */
@NullMarked
package dev.tidemark.format.index;

import org.jspecify.annotations.NullMarked;
