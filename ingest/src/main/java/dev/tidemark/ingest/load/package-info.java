/**
 * Events into one table, exactly once. The API is {@link dev.tidemark.ingest.load.TableLoad}, {@code LoadOptions} and {@code DeleteStrategy}.
 */
@NullMarked
package dev.tidemark.ingest.load;

import org.jspecify.annotations.NullMarked;
