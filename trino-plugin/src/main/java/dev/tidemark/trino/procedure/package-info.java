/**
 * Upkeep: the procedures of {@code ALTER TABLE EXECUTE} and {@code CALL}.
 */
@NullMarked
package dev.tidemark.trino.procedure;

import org.jspecify.annotations.NullMarked;
