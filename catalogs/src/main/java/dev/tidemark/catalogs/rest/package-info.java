/**
 * Paimon's REST catalog protocol. The server owns a table's commits, its latest snapshot and changes to its schema. Internal.
 */
@NullMarked
package dev.tidemark.catalogs.rest;

import org.jspecify.annotations.NullMarked;
