/**
 * Catalogs: from names to tables.
 */
@NullMarked
package dev.tidemark.format.catalog;

import org.jspecify.annotations.NullMarked;
