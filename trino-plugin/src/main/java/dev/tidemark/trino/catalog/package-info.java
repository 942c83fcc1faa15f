/**
 * Finds tables by their SQL names, and pins each at one version for the length of a transaction.
 */
@NullMarked
package dev.tidemark.trino.catalog;

import org.jspecify.annotations.NullMarked;
