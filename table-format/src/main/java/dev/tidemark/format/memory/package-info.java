/**
 * The heap that readers and writers may take: the size of a batch, and the budget that they share.
 */
@NullMarked
package dev.tidemark.format.memory;

import org.jspecify.annotations.NullMarked;
