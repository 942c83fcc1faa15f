package dev.tidemark.ingest.cdc;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.ingest.event.Event;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.reader.MergeCache;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadOptions;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.plan.PlanOptions;
import dev.tidemark.reader.plan.Planner;
import dev.tidemark.reader.plan.Split;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_RECORD;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.util.Objects.requireNonNullElse;

/**
 * Watches over the keys of several source tables that share one table.
 */
final class Shards
{
    private static final int REMEMBERED_KEYS = 100_000;

    private final Cache<String, String> shardOfKey = CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(REMEMBERED_KEYS).build();
    private final Set<String> copiedShards = new TreeSet<>();
    private long copiedRows;

    void copied(Event event)
    {
        if (event instanceof Event.Insert && !event.origin().key().isEmpty()) {
            copiedShards.add(event.origin().simpleTableName().orElseThrow());
            copiedRows++;
        }
    }

    /**
     * Whether this is the second half of a move: the delete, from one shard, of a row that another has just been given.
     */
    boolean endsMove(Event event)
    {
        if (event.origin().key().isEmpty()) {
            return false;
        }
        String shard = event.origin().table().orElseThrow();
        if (event instanceof Event.Insert insert) {
            shardOfKey.put(key(event, insert.row()), shard);
        }
        return event instanceof Event.Delete delete && !shard.equals(requireNonNullElse(shardOfKey.getIfPresent(key(event, delete.row())), shard));
    }

    /**
     * Refuses a first copy in which rows have replaced each other.
     *
     * @param table with the whole copy committed
     */
    void checkCopy(Table table)
    {
        TableState state = TableState.resolve(table, Version.LATEST);
        if (copiedShards.size() < 2 || MergeOptions.of(state.schema()).engine() != MergeEngine.DEDUPLICATE) {
            return;
        }
        long rows = liveRows(state);
        if (rows < copiedRows) {
            throw new TrinoException(PAIMON_INVALID_RECORD, ("The shards %s have %s rows but only %s different keys, so table %s would lose rows. "
                    + "Load them without --merge-shards, into another --schema")
                    .formatted(copiedShards, copiedRows, rows, table));
        }
    }

    private static long liveRows(TableState state)
    {
        long rows = 0;
        SplitReader reader = new SplitReader(new MergeCache(0));
        for (Split split : Planner.plan(state, TupleDomain.all(), PlanOptions.DEFAULT).splits()) {
            try (PageStream pages = reader.read(
                    state.table(), state.schema(), split, List.of(), TupleDomain.all(), ReadOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
                for (SourcePage page = pages.nextPage(); page != null; page = pages.nextPage()) {
                    rows += page.getPositionCount();
                }
            }
        }
        return rows;
    }

    private static String key(Event event, Map<String, ?> row)
    {
        return Json.write(event.origin().key().stream().map(row::get).map(value -> value instanceof byte[] ? value : String.valueOf(value)).toList());
    }
}
