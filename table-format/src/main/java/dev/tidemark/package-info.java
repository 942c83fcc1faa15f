/**
 * The two marks that say whether programs may use a public type.
 */
@NullMarked
package dev.tidemark;

import org.jspecify.annotations.NullMarked;
