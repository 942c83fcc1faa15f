/**
 * From rows to level-0 files: checks, buffers by bucket, and flushes under a memory limit. Internal.
 */
@NullMarked
package dev.tidemark.writer.buffer;

import org.jspecify.annotations.NullMarked;
