package dev.tidemark.trino.procedure;

import dev.tidemark.format.Table;
import dev.tidemark.format.file.open.ForeignFile;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.format.memory.MemoryBudget;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.trino.catalog.BaseTableAccess;
import dev.tidemark.trino.procedure.SourceFiles.SourceFile;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.buffer.ColumnDefaults;
import dev.tidemark.writer.commit.CommitMessage;
import io.trino.filesystem.TrinoInputFile;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorAccessControl;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.error;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Copies the rows of other programs' files through a table's writer, which is what {@code add_files} and {@code migrate} share.
 * The table never refers to the files themselves. So no compaction, expiry or drop of any engine can touch them, and the rows get their keys,
 * buckets, statistics and indexes as those of an {@code INSERT} do.
 *
 * @param messages to be committed or aborted
 */
record FileCopy(List<CommitMessage> messages, long rows)
{
    // A default stands in for a column that a file lacks, but not for a null in the file
    private static final WriteOptions OPTIONS = WriteOptions.DEFAULT.withoutDefaults().withBufferBytes(Heap.BYTES / 8);

    /**
     * Refuses files unless the user may see all of each table that they belong to.
     */
    static void checkAccess(ConnectorAccessControl access, Set<Table> owners)
    {
        owners.forEach(owner -> BaseTableAccess.check(access, owner, Optional.empty()));
    }

    /**
     * If this fails, it leaves no file behind.
     *
     * @param source reaches the files. A table's own keys may not.
     * @param checkWanted runs before each page, and throws to stop
     */
    static FileCopy of(Storage source, List<SourceFile> files, Table table, TableSchema schema, boolean ofHiveTable, Runnable checkWanted)
    {
        // In a partial update a null says that the row leaves the column alone
        boolean partial = schema.hasPrimaryKey() && MergeOptions.of(schema).engine() == MergeEngine.PARTIAL_UPDATE;
        AggregatedMemoryContext memory = MemoryBudget.NODE.open(table.name());
        try (TableWriter writer = new TableWriter(table, schema, OPTIONS, newSimpleAggregatedMemoryContext())) {
            long rows = 0;
            for (SourceFile file : files) {
                TrinoInputFile input = source.inputFile(file.path(), file.length());
                ForeignFile foreign = new ForeignFile(input, file.format(), table.name(), schema, file.partition(), ofHiveTable);
                ColumnDefaults defaults = new ColumnDefaults(table.name(), schema, column -> !partial && foreign.lacks(column));
                rows += foreign.forEachPage(memory, page -> {
                    checkWanted.run();
                    try {
                        writer.write(defaults.fill(page));
                    }
                    catch (TrinoException e) {
                        throw error(e::getErrorCode, e, "Cannot add %s: %s", file.path(), e.getRawMessage());
                    }
                });
            }
            return new FileCopy(writer.prepare(), rows);
        }
        finally {
            memory.close();
        }
    }
}
