/**
 * Creates, replaces and alters table definitions, and refuses those that Paimon would.
 */
@NullMarked
package dev.tidemark.writer.schema;

import org.jspecify.annotations.NullMarked;
