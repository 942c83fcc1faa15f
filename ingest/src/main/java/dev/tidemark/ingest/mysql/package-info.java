/**
 * A MySQL database as a source, through Debezium's embedded engine.
 */
@NullMarked
package dev.tidemark.ingest.mysql;

import org.jspecify.annotations.NullMarked;
