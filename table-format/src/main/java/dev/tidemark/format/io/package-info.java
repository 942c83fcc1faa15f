/**
 * Access to the store: reads whose failures name the file, durable writes, and the cache of immutable metadata.
 */
@NullMarked
package dev.tidemark.format.io;

import org.jspecify.annotations.NullMarked;
