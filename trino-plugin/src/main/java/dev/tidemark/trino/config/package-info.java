/**
 * Catalog and session properties.
 */
@NullMarked
package dev.tidemark.trino.config;

import org.jspecify.annotations.NullMarked;
