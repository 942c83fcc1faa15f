/**
 * The formats of events. The API is {@link dev.tidemark.ingest.decode.Format} and {@link dev.tidemark.ingest.decode.Decoder}.
 */
@NullMarked
package dev.tidemark.ingest.decode;

import org.jspecify.annotations.NullMarked;
