/**
 * Turns written files into snapshots: atomically, once, and beside other writers.
 */
@NullMarked
package dev.tidemark.writer.commit;

import org.jspecify.annotations.NullMarked;
