/**
 * Reads Paimon tables: a {@link dev.tidemark.reader.Version} resolves to a {@link dev.tidemark.reader.TableState}, the
 * {@link dev.tidemark.reader.plan.Planner} cuts that into splits, and a {@link dev.tidemark.reader.SplitReader} turns each into pages.
 * <p>
 * The API is this package, the planner with its records, and the public classes of {@code history} and {@code changes}. All else is internal.
 */
@NullMarked
package dev.tidemark.reader;

import org.jspecify.annotations.NullMarked;
