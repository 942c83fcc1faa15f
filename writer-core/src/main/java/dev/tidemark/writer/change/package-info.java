/**
 * Gives SQL's row changes their meaning in files, and keeps prepared work valid beside other writers. Internal.
 */
@NullMarked
package dev.tidemark.writer.change;

import org.jspecify.annotations.NullMarked;
