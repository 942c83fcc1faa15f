package dev.tidemark.writer;

import dev.tidemark.Api;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;

import java.time.Clock;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

/**
 * How a writer works, beyond what its table's options say.
 *
 * @param bufferBytes the most memory to buffer rows in; the table's {@code write-buffer-size} applies if it is less,
 *         and buffers are flushed earlier when those of the whole JVM near a sixth of its heap
 * @param fillsDefaults whether a null in a column that has a default stands for that default
 * @param overwrite whether the commit will replace all files of the partitions that are written
 * @param compacts whether preparing a commit also compacts, as the table's options ask
 */
@Api
public record WriteOptions(long bufferBytes, boolean fillsDefaults, boolean overwrite, boolean compacts, Clock clock)
{
    // A block holds at most 2 GB, and grows by half
    private static final long MAX_BUFFER_BYTES = 1 << 30;

    public static final WriteOptions DEFAULT = new WriteOptions(MAX_BUFFER_BYTES, true, false, true, Clock.systemUTC());

    public WriteOptions
    {
        checkArgument(bufferBytes > 0, "bufferBytes must be positive");
        requireNonNull(clock, "clock is null");
    }

    public WriteOptions withBufferBytes(long bytes)
    {
        return new WriteOptions(bytes, fillsDefaults, overwrite, compacts, clock);
    }

    public WriteOptions withoutDefaults()
    {
        return new WriteOptions(bufferBytes, false, overwrite, compacts, clock);
    }

    public WriteOptions overwriting()
    {
        return new WriteOptions(bufferBytes, fillsDefaults, true, compacts, clock);
    }

    public WriteOptions withoutCompaction()
    {
        return new WriteOptions(bufferBytes, fillsDefaults, overwrite, false, clock);
    }

    public WriteOptions withClock(Clock newClock)
    {
        return new WriteOptions(bufferBytes, fillsDefaults, overwrite, compacts, newClock);
    }

    long bufferBytes(TableSchema schema)
    {
        return Math.clamp(OptionKeys.WRITE_BUFFER_SIZE.get(schema), 1, Math.min(bufferBytes, MAX_BUFFER_BYTES));
    }
}
