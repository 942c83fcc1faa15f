/**
 * Adapts the cores to Trino's connector SPI. {@link dev.tidemark.trino.PaimonPlugin} is the only entry point.
 */
@NullMarked
package dev.tidemark.trino;

import org.jspecify.annotations.NullMarked;
