/**
 * Writes Paimon tables. A {@link dev.tidemark.writer.TableWriter} turns pages into commit messages, and a {@link dev.tidemark.writer.TableCommit} commits them.
 * <p>
 * The API is the types marked {@link dev.tidemark.Api}: the public types of this package, the public records of {@code commit} with {@code TableFiles},
 * and the public types of {@code schema} and {@code upkeep} except {@code Rescaling} and {@code HistoryOptions}. All else is internal.
 */
@NullMarked
package dev.tidemark.writer;

import org.jspecify.annotations.NullMarked;
