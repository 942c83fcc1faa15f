package dev.tidemark.reader;

import dev.tidemark.Api;
import dev.tidemark.format.file.ColumnFile;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * @param keepRetractions whether a key whose merged result is a retraction is returned, as {@code $audit_log} needs
 * @param batchRows the most rows to decode from a file at once
 */
@Api
public record ReadOptions(boolean keepRetractions, int batchRows)
{
    public static final ReadOptions DEFAULT = new ReadOptions(false, ColumnFile.MAX_BATCH_ROWS);

    public ReadOptions
    {
        checkArgument(batchRows > 0, "batchRows must be positive");
    }
}
