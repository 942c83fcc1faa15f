package dev.tidemark.format.file.orc;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.memory.Surge;
import io.trino.orc.OrcColumn;
import io.trino.orc.checkpoint.LongStreamCheckpoint;
import io.trino.orc.metadata.ColumnEncoding;
import io.trino.orc.metadata.ColumnMetadata;
import io.trino.orc.metadata.OrcColumnId;
import io.trino.orc.metadata.Stream.StreamKind;
import io.trino.orc.stream.InputStreamSource;
import io.trino.orc.stream.InputStreamSources;
import io.trino.orc.stream.LongInputStream;
import io.trino.orc.stream.ValueInputStream;
import org.apache.orc.OrcProto;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.function.LongConsumer;

import static com.google.common.base.Preconditions.checkArgument;
import static java.lang.Math.max;

/**
 * Trino's column readers allocate whatever a length stream asks for. This holds those lengths against the totals in
 * the footer, so that a damaged stream is an error and not an allocation, and counts the sound ones as memory.
 */
record LengthLimits(List<OrcProto.ColumnStatistics> statistics, Surge surge)
{
    // Lengths this small are harmless, and are allowed whatever the footer says
    private static final long ALWAYS_ALLOWED = 1 << 22;

    void checkDictionaries(ColumnMetadata<ColumnEncoding> encodings)
    {
        for (int column = 0; column < Math.min(encodings.size(), statistics.size()); column++) {
            int size = encodings.get(new OrcColumnId(column)).getDictionarySize();
            long limit = max(ALWAYS_ALLOWED, statistics.get(column).getNumberOfValues());
            checkArgument(size >= 0 && size <= limit, "a dictionary has more entries than its column has values");
        }
    }

    InputStreamSources guard(InputStreamSources streams)
    {
        return new InputStreamSources(ImmutableMap.of())
        {
            @Override
            public <S extends ValueInputStream<?>> InputStreamSource<S> getInputStreamSource(OrcColumn column, StreamKind kind, Class<S> streamType)
            {
                InputStreamSource<S> source = streams.getInputStreamSource(column, kind, streamType);
                if (kind != StreamKind.LENGTH) {
                    return source;
                }
                // The length of a collection is a number of items
                int unitBytes = column.getNestedColumns().isEmpty() ? 1 : Long.BYTES;
                return new GuardedSource<>(source, streamType, limit(column.getColumnId().getId()), length -> surge.add(length * unitBytes));
            }
        };
    }

    private long limit(int column)
    {
        if (column >= statistics.size()) {
            return Integer.MAX_VALUE;
        }
        OrcProto.ColumnStatistics totals = statistics.get(column);
        if (totals.getStringStatistics().hasSum() || totals.getBinaryStatistics().hasSum() || totals.getCollectionStatistics().hasTotalChildren()) {
            return ALWAYS_ALLOWED + totals.getStringStatistics().getSum() + totals.getBinaryStatistics().getSum()
                    + totals.getCollectionStatistics().getTotalChildren();
        }
        return Integer.MAX_VALUE;
    }

    private record GuardedSource<S extends ValueInputStream<?>>(InputStreamSource<S> source, Class<S> streamType, long limit, LongConsumer counter)
            implements InputStreamSource<S>
    {
        @Override
        public Class<S> getStreamType()
        {
            return streamType;
        }

        @Override
        public @Nullable S openStream()
                throws IOException
        {
            S stream = source.openStream();
            return stream == null ? null : getStreamType().cast(new GuardedLengths((LongInputStream) stream, limit, counter));
        }
    }

    private record GuardedLengths(LongInputStream lengths, long limit, LongConsumer counter)
            implements LongInputStream
    {
        @Override
        public void next(int[] values, int count)
                throws IOException
        {
            lengths.next(values, count);
            long total = 0;
            for (int i = 0; i < count; i++) {
                total += Integer.toUnsignedLong(values[i]);
            }
            checkArgument(total <= limit, "its values are longer than its footer allows");
            counter.accept(total);
        }

        @Override
        public long next()
                throws IOException
        {
            return lengths.next();
        }

        @Override
        public void next(long[] values, int count)
                throws IOException
        {
            lengths.next(values, count);
        }

        @Override
        public void next(short[] values, int count)
                throws IOException
        {
            lengths.next(values, count);
        }

        @Override
        public void seekToCheckpoint(LongStreamCheckpoint checkpoint)
                throws IOException
        {
            lengths.seekToCheckpoint(checkpoint);
        }

        @Override
        public void skip(long count)
                throws IOException
        {
            lengths.skip(count);
        }
    }
}
