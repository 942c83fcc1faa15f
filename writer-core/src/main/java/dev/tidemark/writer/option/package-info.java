/**
 * The names and values that table options may have, and what they ask of a writer. Internal.
 */
@NullMarked
package dev.tidemark.writer.option;

import org.jspecify.annotations.NullMarked;
