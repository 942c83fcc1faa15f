/**
 * Materialized views. Each is one Paimon table of its own name: the schema holds the definition,
 * and the snapshot of a refresh says what the rows were made from.
 */
@NullMarked
package dev.tidemark.trino.materialized;

import org.jspecify.annotations.NullMarked;
