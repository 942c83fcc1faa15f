/**
 * What a Paimon table keeps on disk.
 * <p>
 * A program starts at {@link dev.tidemark.format.catalog.Catalog}, which leads to a {@link dev.tidemark.format.Table}. Both work on a
 * {@link dev.tidemark.format.io.Storage}. The API is every type marked {@link dev.tidemark.Api}: those three; nearly all of {@code schema},
 * {@code type}, {@code snapshot}, {@code manifest} and {@code row}; {@link dev.tidemark.format.fileindex.FileIndex}; and the few types of
 * {@code io}, {@code file} and {@code index} that appear in the signatures of others, such as {@link dev.tidemark.format.file.ColumnFile}.
 */
@NullMarked
package dev.tidemark.format;

import org.jspecify.annotations.NullMarked;
