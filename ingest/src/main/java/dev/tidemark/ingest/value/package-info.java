/**
 * Plain values to a column's stored values, and back. A value fits exactly or is refused: it is never cut, rounded or wrapped.
 */
@NullMarked
package dev.tidemark.ingest.value;

import org.jspecify.annotations.NullMarked;
