/**
 * Files as people save them: their encodings, their separators, and what stands around the data.
 */
@NullMarked
package dev.tidemark.ingest.file;

import org.jspecify.annotations.NullMarked;
