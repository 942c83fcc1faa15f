package dev.tidemark.ingest.event;

import dev.tidemark.Internal;

/**
 * What one record may ask of the process.
 */
@Internal
public final class Limits
{
    public static final int MAX_RECORD_BYTES = 16 << 20;
    public static final int MAX_DEPTH = 64;
    public static final int MAX_NUMBER_LENGTH = 1_000;

    private Limits() {}

    public static BadEventException tooLarge()
    {
        return new BadEventException("the record is larger than the limit of %s MiB".formatted(MAX_RECORD_BYTES >> 20));
    }

    public static void checkDepth(int depth)
    {
        if (depth > MAX_DEPTH) {
            throw new BadEventException("the record is nested deeper than the limit of %s levels".formatted(MAX_DEPTH));
        }
    }
}
