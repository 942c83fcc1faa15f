/**
 * What a Paimon table keeps on disk.
 */
@NullMarked
package dev.tidemark.format;

import org.jspecify.annotations.NullMarked;
