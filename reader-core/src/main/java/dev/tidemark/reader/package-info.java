/**
 * Reads Paimon tables: a {@link dev.tidemark.reader.Version} resolves to a {@link dev.tidemark.reader.TableState}, whose rows a
 * {@link dev.tidemark.reader.TableScan} reads. An engine that spreads the work has the {@link dev.tidemark.reader.plan.Planner} cut the state
 * into splits, and a {@link dev.tidemark.reader.SplitReader} turn each into pages.
 * <p>
 * The API is the types marked {@link dev.tidemark.Api}, here and in {@code plan}, {@code history}, {@code changes}, {@code aggregate} and {@code evolution}.
 */
@NullMarked
package dev.tidemark.reader;

import org.jspecify.annotations.NullMarked;
