/**
 * A Kafka broker for tests and benchmarks.
 */
@NullMarked
package dev.tidemark.conformance.kafka;

import org.jspecify.annotations.NullMarked;
