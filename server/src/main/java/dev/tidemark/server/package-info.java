/**
 * The entry point that Trino's libraries lack.
 */
@NullMarked
package dev.tidemark.server;

import org.jspecify.annotations.NullMarked;
