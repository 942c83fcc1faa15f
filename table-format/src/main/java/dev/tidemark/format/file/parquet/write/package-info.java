/**
 * Writes Parquet. Trino's writer is not used because it leaves no page index, without which a lookup by key reads whole
 * row groups, and because it has neither Paimon's encodings of time nor a compression level. Only the encodings that
 * every release of Paimon reads are written: plain and dictionary values in version 1 pages.
 */
@NullMarked
package dev.tidemark.format.file.parquet.write;

import org.jspecify.annotations.NullMarked;
