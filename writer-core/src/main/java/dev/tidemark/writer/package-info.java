/**
 * Writes Paimon tables.
 * <p>
 * The API is this package, the records of {@code commit}, and the public classes of {@code schema} and {@code upkeep}. A
 * {@link dev.tidemark.writer.TableWriter} turns pages into commit messages, and a {@link dev.tidemark.writer.TableCommit} commits them.
 * All else is internal.
 */
@NullMarked
package dev.tidemark.writer;

import org.jspecify.annotations.NullMarked;
