package dev.tidemark.reader.lineage;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;

import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The note that a rollback leaves from its first step to its last. It holds what can no longer be seen once the later snapshots are partly deleted.
 *
 * @param erasedFrom the earliest time among the commits after the target
 * @param restoresDefinition whether the table was replaced after the target
 */
@Internal
public record UnfinishedRollback(long targetId, Instant erasedFrom, boolean restoresDefinition)
{
    private static final String PREFIX = "unfinished-";
    private static final Pattern NAME = Pattern.compile("(\\d{1,18})_(-?\\d{1,18})_(true|false)");

    public static List<UnfinishedRollback> all(Table table)
    {
        return table.storage().listByPrefix(directory(table), PREFIX).keySet().stream()
                .map(NAME::matcher)
                .filter(Matcher::matches)
                .map(name -> new UnfinishedRollback(
                        Long.parseLong(name.group(1)), Instant.ofEpochMilli(Long.parseLong(name.group(2))), Boolean.parseBoolean(name.group(3))))
                .toList();
    }

    public void write(Table table)
    {
        table.storage().overwrite(path(table), new byte[0]);
    }

    public void delete(Table table)
    {
        table.storage().delete(path(table));
    }

    private String path(Table table)
    {
        return "%s/%s%s_%s_%s".formatted(directory(table), PREFIX, targetId, erasedFrom.toEpochMilli(), restoresDefinition);
    }

    private static String directory(Table table)
    {
        return table.branchLocation() + "/rollback";
    }
}
