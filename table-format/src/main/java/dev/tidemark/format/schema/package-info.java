/**
 * Schema files: columns, keys and options.
 */
@NullMarked
package dev.tidemark.format.schema;

import org.jspecify.annotations.NullMarked;
