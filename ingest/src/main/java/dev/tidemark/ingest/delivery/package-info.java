/**
 * Where the lines of a tail go: to a stream of text, a webhook or a Kafka topic.
 */
@NullMarked
package dev.tidemark.ingest.delivery;

import org.jspecify.annotations.NullMarked;
