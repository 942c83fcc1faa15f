/**
 * The commands of {@code bin/tidemark}. {@link dev.tidemark.cli.LocalServer} is also used by tests and benchmarks.
 */
@NullMarked
package dev.tidemark.cli;

import org.jspecify.annotations.NullMarked;
