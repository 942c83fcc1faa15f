/**
 * The streaming paths. A {@link dev.tidemark.ingest.source.Source} reads records, a decoder turns each into events, and a
 * {@link dev.tidemark.ingest.load.TableLoad} converts, writes and commits them. The API is the sources with their options,
 * {@link dev.tidemark.ingest.tail.Tail} and {@link dev.tidemark.ingest.replay.Replay}; all else is internal.
 */
@NullMarked
package dev.tidemark.ingest;

import org.jspecify.annotations.NullMarked;
