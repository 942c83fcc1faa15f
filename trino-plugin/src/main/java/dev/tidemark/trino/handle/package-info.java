/**
 * The immutable values that Trino passes between planning and workers.
 */
@NullMarked
package dev.tidemark.trino.handle;

import org.jspecify.annotations.NullMarked;
