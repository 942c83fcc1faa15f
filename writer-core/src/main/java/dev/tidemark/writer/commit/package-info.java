/**
 * Turns written files into snapshots: atomically, once, and beside other writers. {@link dev.tidemark.writer.commit.Committer} has the protocol.
 * The API is the public records and {@link dev.tidemark.writer.commit.TableFiles}; programs commit through {@code TableCommit}.
 */
@NullMarked
package dev.tidemark.writer.commit;

import org.jspecify.annotations.NullMarked;
