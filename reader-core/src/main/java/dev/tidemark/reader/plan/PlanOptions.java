package dev.tidemark.reader.plan;

import dev.tidemark.Api;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * @param splitBytes about how many bytes of files make one split
 * @param readOptimized whether to read only the top level of a primary-key table: no merge, but as of the last full compaction
 */
@Api
public record PlanOptions(long splitBytes, boolean readOptimized)
{
    public static final PlanOptions DEFAULT = new PlanOptions(64L << 20, false);

    public PlanOptions
    {
        checkArgument(splitBytes > 0, "splitBytes must be positive");
    }
}
