/**
 * Manifests: which files make up a snapshot, and what is known about each.
 */
@NullMarked
package dev.tidemark.format.manifest;

import org.jspecify.annotations.NullMarked;
