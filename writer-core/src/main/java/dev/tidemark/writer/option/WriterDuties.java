package dev.tidemark.writer.option;

import dev.tidemark.Internal;
import dev.tidemark.format.schema.ChangelogProducer;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;

/**
 * What a table's options ask of a writer besides adding files. {@code write-only} leaves all of it to another job.
 */
@Internal
public record WriterDuties(TableSchema schema)
{
    /**
     * Whether the writer compacts, makes automatic tags and expires.
     */
    public boolean maintainsTable()
    {
        return !OptionKeys.WRITE_ONLY.get(schema);
    }

    /**
     * After how many commits a full compaction is due; 0 for never.
     */
    public int fullCompactionInterval()
    {
        return OptionKeys.FULL_COMPACTION_DELTA_COMMITS.get(schema).orElse(logsOnFullCompaction() ? 1 : 0);
    }

    /**
     * Whether a full compaction is due with a writer's commit. That of a batch has the largest identifier.
     */
    public boolean compactsFullyAt(long identifier)
    {
        int interval = fullCompactionInterval();
        return interval > 0 && (identifier == Long.MAX_VALUE || identifier % interval == 0);
    }

    public boolean logsOnFullCompaction()
    {
        return ChangelogProducer.of(schema.options()) == ChangelogProducer.FULL_COMPACTION;
    }

    /**
     * Whether a commit is done only once its files have left level 0, because until then their rows are hidden or missing from the changelog.
     */
    public boolean awaitsCompaction()
    {
        return maintainsTable() && (schema.hidesLevelZero() || (schema.hasPrimaryKey() && ChangelogProducer.of(schema.options()) == ChangelogProducer.LOOKUP));
    }

    /**
     * Whether compactions may run beside the commits of a stream. One that is due by count, shows rows or writes the changelog belongs to the commit.
     */
    public boolean mayCompactInBackground()
    {
        return maintainsTable()
                && !OptionKeys.FULL_COMPACTION_DELTA_COMMITS.isSet(schema.options())
                && !logsOnFullCompaction()
                && !(schema.hasPrimaryKey() && MergeOptions.of(schema).lookup());
    }
}
