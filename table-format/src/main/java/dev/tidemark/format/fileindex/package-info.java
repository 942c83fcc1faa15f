/**
 * The indexes that Paimon keeps per data file, in the manifest entry or beside the file. {@link dev.tidemark.format.fileindex.FileIndex} is the API.
 */
@NullMarked
package dev.tidemark.format.fileindex;

import org.jspecify.annotations.NullMarked;
