/**
 * Reads one split. {@code SplitPages} chooses among {@code Fetch} for files that need no merge, {@code DecideThenFetch} for the engines that
 * choose a record, and {@code FoldFromKeys} or {@code FoldFromAlignment} for those that fold records. Internal.
 */
@NullMarked
package dev.tidemark.reader.scan;

import org.jspecify.annotations.NullMarked;
