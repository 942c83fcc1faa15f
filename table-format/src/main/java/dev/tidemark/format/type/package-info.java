/**
 * Column types as a schema file spells them, and the Trino types that hold their values.
 */
@NullMarked
package dev.tidemark.format.type;

import org.jspecify.annotations.NullMarked;
