/**
 * From a state of a table and a filter to the splits that must be read.
 */
@NullMarked
package dev.tidemark.reader.plan;

import org.jspecify.annotations.NullMarked;
