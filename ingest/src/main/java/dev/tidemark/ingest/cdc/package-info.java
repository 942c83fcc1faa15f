/**
 * Copies a database and follows its log, for any database that has a Debezium connector. All of it is internal.
 */
@NullMarked
package dev.tidemark.ingest.cdc;

import org.jspecify.annotations.NullMarked;
