package dev.tidemark.format.file.orc;

import com.google.common.collect.ImmutableMap;
import io.airlift.slice.Slice;
import io.trino.orc.DiskRange;
import io.trino.orc.OrcCorruptionException;
import io.trino.orc.OrcDataSource;
import io.trino.orc.OrcDataSourceId;
import io.trino.orc.StreamId;
import io.trino.orc.metadata.ColumnMetadata;
import io.trino.orc.metadata.OrcType;
import io.trino.orc.metadata.OrcType.OrcTypeKind;
import io.trino.orc.metadata.Stream.StreamKind;
import io.trino.orc.stream.OrcDataReader;

import java.io.IOException;
import java.util.Map;

/**
 * Trino's integer decoder spins for ever when a damaged run reaches the end of its stream. Here such a stream has one
 * more byte, which cannot be read, so that reaching its end is an error.
 */
record FencedStreams(OrcDataSource source, ColumnMetadata<OrcType> types)
        implements OrcDataSource
{
    @Override
    public <K> Map<K, OrcDataReader> readFully(Map<K, DiskRange> ranges)
            throws IOException
    {
        ImmutableMap.Builder<K, OrcDataReader> readers = ImmutableMap.builder();
        source.readFully(ranges)
                .forEach((key, reader) -> readers.put(key, key instanceof StreamId stream && mayHoldIntegers(stream) ? new Fenced(reader) : reader));
        return readers.buildOrThrow();
    }

    private boolean mayHoldIntegers(StreamId stream)
    {
        StreamKind kind = stream.getStreamKind();
        return kind == StreamKind.LENGTH || kind == StreamKind.SECONDARY
                || (kind == StreamKind.DATA && types.get(stream.getColumnId()).getOrcTypeKind() != OrcTypeKind.DECIMAL);
    }

    @Override
    public OrcDataSourceId getId()
    {
        return source.getId();
    }

    @Override
    public long getReadBytes()
    {
        return source.getReadBytes();
    }

    @Override
    public long getReadTimeNanos()
    {
        return source.getReadTimeNanos();
    }

    @Override
    public long getEstimatedSize()
    {
        return source.getEstimatedSize();
    }

    @Override
    public long getRetainedSize()
    {
        return source.getRetainedSize();
    }

    @Override
    public Slice readTail(int length)
            throws IOException
    {
        return source.readTail(length);
    }

    @Override
    public Slice readFully(long position, int length)
            throws IOException
    {
        return source.readFully(position, length);
    }

    private record Fenced(OrcDataReader stream)
            implements OrcDataReader
    {
        @Override
        public int getSize()
        {
            return stream.getSize() + 1;
        }

        @Override
        public Slice seekBuffer(int position)
                throws IOException
        {
            if (position >= stream.getSize()) {
                throw new OrcCorruptionException(getOrcDataSourceId(), "Read past end of stream");
            }
            return stream.seekBuffer(position);
        }

        @Override
        public OrcDataSourceId getOrcDataSourceId()
        {
            return stream.getOrcDataSourceId();
        }

        @Override
        public long getRetainedSize()
        {
            return stream.getRetainedSize();
        }

        @Override
        public int getMaxBufferSize()
        {
            return stream.getMaxBufferSize();
        }
    }
}
