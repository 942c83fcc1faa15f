package dev.tidemark.ingest.maintain;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * @param tables matches the whole name of a table, with or without its database
 * @param archiveOnly whether another job compacts, tags and expires the {@code write-only} tables
 * @param interval the pause between rounds
 * @param threads how many tables are archived or compacted at once
 */
@Internal
public record MaintainOptions(Optional<Pattern> tables, boolean archiveOnly, Duration interval, int threads)
{
    boolean selects(TableName name)
    {
        return tables.map(pattern -> pattern.matcher(name.table()).matches() || pattern.matcher(name.toString()).matches()).orElse(true);
    }
}
