/**
 * The streaming paths. A {@link dev.tidemark.ingest.source.Source} reads records, a decoder turns each into events, and a
 * {@link dev.tidemark.ingest.load.TableLoad} converts, writes and commits them. The API is the types marked {@link dev.tidemark.Api}: the sources,
 * {@code TableLoad}, {@code Format}, {@code Decoder}, {@code Tail} and {@code Replay}, and the options, events and monitors in their signatures.
 */
@NullMarked
package dev.tidemark.ingest;

import org.jspecify.annotations.NullMarked;
