/**
 * Files of any past schema, read as columns of the current one. The API is {@link dev.tidemark.reader.evolution.DataFiles},
 * {@link dev.tidemark.reader.evolution.SqlValues} and {@link dev.tidemark.reader.evolution.Casts}.
 */
@NullMarked
package dev.tidemark.reader.evolution;

import org.jspecify.annotations.NullMarked;
