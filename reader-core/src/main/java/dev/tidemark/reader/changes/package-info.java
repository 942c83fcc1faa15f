/**
 * For programs that follow a table: {@link dev.tidemark.reader.changes.ChangeStream} gives its changes commit by commit,
 * and {@link dev.tidemark.reader.changes.KeyLookup} its rows by key.
 */
@NullMarked
package dev.tidemark.reader.changes;

import org.jspecify.annotations.NullMarked;
