/**
 * Finds the partition and the bucket of each row. Internal.
 */
@NullMarked
package dev.tidemark.writer.route;

import org.jspecify.annotations.NullMarked;
