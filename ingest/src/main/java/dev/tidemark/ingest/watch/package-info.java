/**
 * What an operator sees of a load or of maintenance: the log, progress, metrics and dead letters.
 */
@NullMarked
package dev.tidemark.ingest.watch;

import org.jspecify.annotations.NullMarked;
