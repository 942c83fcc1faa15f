/**
 * A SQL condition on a row, with the answer that Trino's {@code WHERE} gives.
 */
@NullMarked
package dev.tidemark.ingest.condition;

import org.jspecify.annotations.NullMarked;
