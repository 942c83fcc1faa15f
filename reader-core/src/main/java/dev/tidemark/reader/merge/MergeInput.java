package dev.tidemark.reader.merge;

import dev.tidemark.format.file.ColumnFile;
import io.trino.memory.context.AggregatedMemoryContext;
import org.jspecify.annotations.Nullable;

import java.util.OptionalLong;

/**
 * One file of a merge. It is opened when a column of it is first needed, and its null counts tell which columns need not be read at all.
 */
final class MergeInput
{
    private final RunFile file;
    private final MergeColumns columns;
    private final long batchBytes;
    private final AggregatedMemoryContext memory;
    private final @Nullable OptionalLong[] nullCounts;

    private @Nullable ColumnFile reader;
    private long bytesRead;

    MergeInput(RunFile file, MergeColumns columns, long batchBytes, AggregatedMemoryContext memory)
    {
        this.batchBytes = batchBytes;
        this.file = file;
        this.columns = columns;
        this.memory = memory;
        this.nullCounts = new OptionalLong[columns.fields().size()];
    }

    RunFile file()
    {
        return file;
    }

    ColumnFile reader()
    {
        if (reader == null) {
            reader = file.open(columns.fields(), memory);
            reader.limitBatchBytes(batchBytes);
        }
        return reader;
    }

    boolean isAllNull(int column)
    {
        return nullCount(column) == file.rowCount();
    }

    boolean hasNoNull(int column)
    {
        return nullCount(column) == 0;
    }

    private long nullCount(int column)
    {
        OptionalLong count = nullCounts[column];
        if (count == null) {
            count = file.nullCount(columns.fields().get(column));
            nullCounts[column] = count;
        }
        return count.orElse(-1);
    }

    long bytesRead()
    {
        return bytesRead + (reader == null ? 0 : reader.bytesRead());
    }

    void close()
    {
        ColumnFile open = reader;
        if (open != null) {
            bytesRead += open.bytesRead();
            reader = null;
            open.close();
        }
    }
}
