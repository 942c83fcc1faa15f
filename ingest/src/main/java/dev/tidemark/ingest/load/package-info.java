/**
 * Events into one table, exactly once. The API is {@link dev.tidemark.ingest.load.TableLoad} and its options.
 */
@NullMarked
package dev.tidemark.ingest.load;

import org.jspecify.annotations.NullMarked;
