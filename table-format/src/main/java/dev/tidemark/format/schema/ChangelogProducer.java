package dev.tidemark.format.schema;

/**
 * Where the changelog files of a table come from.
 */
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
