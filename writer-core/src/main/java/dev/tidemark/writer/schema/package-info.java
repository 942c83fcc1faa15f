/**
 * Creates, replaces and alters table definitions, and refuses those that Paimon would. All public types but {@code Rescaling} are API.
 */
@NullMarked
package dev.tidemark.writer.schema;

import org.jspecify.annotations.NullMarked;
