package dev.tidemark.format.schema;

import dev.tidemark.Api;

/**
 * Where the changelog files of a table come from.
 */
@Api
public enum ChangelogProducer
{
    NONE,
    INPUT,
    LOOKUP,
    FULL_COMPACTION;

    public static ChangelogProducer of(Options options)
    {
        return OptionKeys.CHANGELOG_PRODUCER.get(options);
    }
}
