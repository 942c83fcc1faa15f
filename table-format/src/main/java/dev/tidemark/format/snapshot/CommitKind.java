package dev.tidemark.format.snapshot;

/**
 * What a snapshot did.
 */
public enum CommitKind
{
    APPEND,
    COMPACT,
    OVERWRITE,
    ANALYZE,
}
