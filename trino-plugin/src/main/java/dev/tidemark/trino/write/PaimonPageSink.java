package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.TableState;
import dev.tidemark.trino.ddl.DefaultValues;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.buffer.ColumnDefaults;
import dev.tidemark.writer.commit.CommitMessage;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.ConnectorPageSink;

import java.util.List;
import java.util.concurrent.CompletableFuture;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

@Internal
public final class PaimonPageSink
        extends PreparingSink
        implements ConnectorPageSink
{
    private final AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
    private final StoredPages stored;
    private final ColumnDefaults defaults;
    private final TableWriter writer;

    public PaimonPageSink(TableState state, WriteOptions options)
    {
        this.stored = new StoredPages(state.schema().fields());
        this.defaults = DefaultValues.withoutLiteral(state.table().name(), state.schema());
        this.writer = new TableWriter(state.table(), state.schema(), options, memory);
    }

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        FlatSizes.split(page, Heap.BATCH_BYTES).forEach(span -> writer.write(defaults.fill(stored.convert(span.of(page)))));
        return NOT_BLOCKED;
    }

    @Override
    public long getMemoryUsage()
    {
        return memory.getBytes();
    }

    @Override
    List<CommitMessage> prepare()
    {
        return writer.prepare();
    }

    @Override
    void closeWriter()
    {
        writer.close();
    }
}
