/**
 * Index files: deletion vectors, and the key hashes of dynamic buckets. Only {@link dev.tidemark.format.index.DeletionFile} is API.
 */
@NullMarked
package dev.tidemark.format.index;

import org.jspecify.annotations.NullMarked;
