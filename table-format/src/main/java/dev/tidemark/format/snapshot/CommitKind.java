package dev.tidemark.format.snapshot;

import dev.tidemark.Api;

/**
 * What a snapshot did.
 */
@Api
public enum CommitKind
{
    APPEND,
    COMPACT,
    OVERWRITE,
    ANALYZE,
}
