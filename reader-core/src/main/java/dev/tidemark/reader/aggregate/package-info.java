/**
 * The aggregate functions that compute a new value from their inputs. The API is {@link dev.tidemark.reader.aggregate.Aggregator}
 * and {@link dev.tidemark.reader.aggregate.Aggregators}.
 */
@NullMarked
package dev.tidemark.reader.aggregate;

import org.jspecify.annotations.NullMarked;
