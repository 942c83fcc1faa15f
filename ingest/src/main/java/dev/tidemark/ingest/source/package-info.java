/**
 * Where events come from. Each source drives its own loop of reading, accepting and committing.
 */
@NullMarked
package dev.tidemark.ingest.source;

import org.jspecify.annotations.NullMarked;
