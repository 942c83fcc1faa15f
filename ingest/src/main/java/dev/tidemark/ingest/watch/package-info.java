/**
 * What an operator sees of a load: the log, progress, metrics and dead letters.
 */
@NullMarked
package dev.tidemark.ingest.watch;

import org.jspecify.annotations.NullMarked;
