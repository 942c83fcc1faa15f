/**
 * Data and changelog files: writing them with their manifest entries, and reading them back as records. Internal.
 */
@NullMarked
package dev.tidemark.writer.file;

import org.jspecify.annotations.NullMarked;
