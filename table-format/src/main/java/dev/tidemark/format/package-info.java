/**
 * What a Paimon table keeps on disk.
 * <p>
 * The API is {@link dev.tidemark.format.catalog.Catalog}, which leads to a {@link dev.tidemark.format.Table}; the
 * {@link dev.tidemark.format.io.Storage} that both work on; and the records that they return, in {@code schema}, {@code type},
 * {@code snapshot}, {@code manifest} and {@code row}. The packages {@code file}, {@code fileindex} and {@code index} are internal.
 */
@NullMarked
package dev.tidemark.format;

import org.jspecify.annotations.NullMarked;
