/**
 * Keys as primitive arrays in Paimon's order: comparing, sorting and lining them up. Internal.
 */
@NullMarked
package dev.tidemark.reader.keys;

import org.jspecify.annotations.NullMarked;
