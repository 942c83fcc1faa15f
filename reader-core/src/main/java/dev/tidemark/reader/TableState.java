package dev.tidemark.reader;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.Optional;

/**
 * A table pinned at one moment: the files of a snapshot, and the columns and options to read them with.
 *
 * @param snapshot empty before the first commit
 */
public record TableState(Table table, TableSchema schema, Optional<Snapshot> snapshot) {}
