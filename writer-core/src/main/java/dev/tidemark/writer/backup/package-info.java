/**
 * Copies tables to another warehouse, and reads all their files. {@link dev.tidemark.writer.backup.Backup} and
 * {@link dev.tidemark.writer.backup.TableCheck} are the entry points.
 */
@NullMarked
package dev.tidemark.writer.backup;

import org.jspecify.annotations.NullMarked;
