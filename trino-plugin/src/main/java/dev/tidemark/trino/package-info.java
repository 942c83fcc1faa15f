/**
 * Adapts the cores to Trino's connector SPI. {@link dev.tidemark.trino.PaimonPlugin} is the only entry point.
 * No type of this module is Java API: what stays stable is its SQL, properties and metrics. Each package uses only those before it in
 * {@code config handle catalog ddl read write procedure system function}, and this one uses them all.
 */
@NullMarked
package dev.tidemark.trino;

import org.jspecify.annotations.NullMarked;
