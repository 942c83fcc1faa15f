/**
 * Parquet, ORC and Avro files as columns of Trino blocks.
 */
@NullMarked
package dev.tidemark.format.file;

import org.jspecify.annotations.NullMarked;
