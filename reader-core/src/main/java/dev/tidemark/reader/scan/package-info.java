/**
 * Reads one split: scans files that need no merge, decides and then fetches, or folds. Internal.
 */
@NullMarked
package dev.tidemark.reader.scan;

import org.jspecify.annotations.NullMarked;
