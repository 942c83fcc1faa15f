/**
 * Parquet, ORC and Avro files as columns of Trino blocks. Only {@link dev.tidemark.format.file.ColumnFile} and
 * {@link dev.tidemark.format.file.ColumnBatch} are API.
 */
@NullMarked
package dev.tidemark.format.file;

import org.jspecify.annotations.NullMarked;
