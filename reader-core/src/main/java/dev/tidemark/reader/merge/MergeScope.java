package dev.tidemark.reader.merge;

import dev.tidemark.Internal;
import dev.tidemark.format.file.ColumnFile;
import io.trino.spi.predicate.TupleDomain;

/**
 * Limits a merge to some keys: the range that its split covers, and those that the query asks for.
 *
 * @param keyFilter by key column number. Pages that cannot match are skipped, so a key that does not match may come out with
 *         some of its records missing: the caller must drop those.
 */
@Internal
public record MergeScope(KeyRange range, TupleDomain<Integer> keyFilter, int batchRows)
{
    public static final MergeScope ALL = new MergeScope(KeyRange.ALL, TupleDomain.all(), ColumnFile.MAX_BATCH_ROWS);
}
