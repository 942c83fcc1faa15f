/**
 * Parquet files read by true row position, on Trino's column decoders.
 */
@NullMarked
package dev.tidemark.format.file.parquet;

import org.jspecify.annotations.NullMarked;
