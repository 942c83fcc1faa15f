/**
 * Tables registered in a Hive Metastore. It knows their names and locations; their schemas and snapshots are in their folders. Internal.
 */
@NullMarked
package dev.tidemark.catalogs.hive;

import org.jspecify.annotations.NullMarked;
