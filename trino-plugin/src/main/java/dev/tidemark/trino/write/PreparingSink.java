package dev.tidemark.trino.write;

import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.ddl.DefaultValues;
import dev.tidemark.writer.buffer.ColumnDefaults;
import dev.tidemark.writer.commit.CommitMessage;
import io.airlift.slice.Slice;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What Trino's two kinds of sink share. Both convert rows to their stored types, and end by sending the coordinator what their writer has prepared.
 */
abstract class PreparingSink
{
    final StoredPages stored;
    final ColumnDefaults defaults;

    private final Supplier<List<CommitMessage>> prepare;
    private final Runnable closeWriter;
    private long writtenBytes;

    /**
     * @param closeWriter deletes whatever has not been prepared
     */
    PreparingSink(TableState state, Supplier<List<CommitMessage>> prepare, Runnable closeWriter)
    {
        this.stored = new StoredPages(state.schema().fields());
        this.defaults = DefaultValues.withoutLiteral(state.table().name(), state.schema());
        this.prepare = prepare;
        this.closeWriter = closeWriter;
    }

    public final long getCompletedBytes()
    {
        return writtenBytes;
    }

    public final CompletableFuture<Collection<Slice>> finish()
    {
        try {
            List<CommitMessage> messages = prepare.get();
            writtenBytes = messages.stream().flatMap(message -> message.data().added().stream()).mapToLong(DataFile::fileSize).sum();
            return CompletableFuture.completedFuture(Fragments.encode(messages));
        }
        finally {
            closeWriter.run();
        }
    }

    public final void abort()
    {
        closeWriter.run();
    }
}
