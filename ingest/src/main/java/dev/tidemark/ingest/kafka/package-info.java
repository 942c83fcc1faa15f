/**
 * Kafka as a source. Offsets live in the table, so no consumer group takes part.
 */
@NullMarked
package dev.tidemark.ingest.kafka;

import org.jspecify.annotations.NullMarked;
