/**
 * Trino's file systems, and what Paimon's tables need beside them: OSS, and a rule for the file cache. Internal.
 */
@NullMarked
package dev.tidemark.catalogs.store;

import org.jspecify.annotations.NullMarked;
