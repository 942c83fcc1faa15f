/**
 * The log of who has erased keys from a table, and the mark on the commits that did it.
 */
@NullMarked
package dev.tidemark.format.erasure;

import org.jspecify.annotations.NullMarked;
