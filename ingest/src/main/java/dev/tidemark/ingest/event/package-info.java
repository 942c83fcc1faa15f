/**
 * What a source says, apart from how it spells it. Values are plain Java objects: {@code Boolean}, {@code Long}, {@code BigDecimal},
 * {@code Float}, {@code Double}, {@code String}, {@code byte[]}, {@code LocalDate}, {@code Duration} for a time of day,
 * {@code LocalDateTime}, {@code Instant}, {@code List} and {@code Map}.
 */
@NullMarked
package dev.tidemark.ingest.event;

import org.jspecify.annotations.NullMarked;
