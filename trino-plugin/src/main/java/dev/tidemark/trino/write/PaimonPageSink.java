package dev.tidemark.trino.write;

import dev.tidemark.Internal;
import dev.tidemark.format.memory.FlatSizes;
import dev.tidemark.format.memory.Heap;
import dev.tidemark.reader.TableState;
import dev.tidemark.writer.TableWriter;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.connector.ConnectorPageSink;

import java.util.concurrent.CompletableFuture;

@Internal
public final class PaimonPageSink
        extends PreparingSink
        implements ConnectorPageSink
{
    private final TableWriter writer;
    private final AggregatedMemoryContext memory;

    public PaimonPageSink(TableState state, TableWriter writer, AggregatedMemoryContext memory)
    {
        super(state, writer::prepare, writer::close);
        this.writer = writer;
        this.memory = memory;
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
}
