package dev.tidemark.reader.plan;

import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Step;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Plans expired commits one after another, each at the cost of its own changes. For use by one thread.
 */
final class Rebuilds
{
    private static final PlanOptions WHOLE = new PlanOptions(Long.MAX_VALUE, false);

    private final Table table;
    private final Timeline timeline;
    private final TupleDomain<Integer> filter;
    private List<Object> start = List.of();
    private @Nullable RebuildPlanner planner;

    Rebuilds(Table table, Timeline timeline, TupleDomain<Integer> filter)
    {
        this.table = table;
        this.timeline = timeline;
        this.filter = filter;
    }

    boolean canRebuild(Step step)
    {
        try {
            if (RebuildRules.obstacle(step.schema()).isPresent() || RebuildRules.start(timeline, step.snapshot().id()).isEmpty()) {
                return false;
            }
            splits(step);
            return true;
        }
        catch (TrinoException e) {
            // The changelog may be expiring at this moment
            if (e.getErrorCode().equals(PAIMON_VERSION_NOT_FOUND.toErrorCode())
                    || (Storage.isMissingFile(e) && !table.changelogs().exists(step.snapshot().id()))) {
                return false;
            }
            throw e;
        }
    }

    List<Split> splits(Step step)
    {
        Snapshot commit = step.snapshot();
        TableState.Replay replay = RebuildRules.start(timeline, commit.id()).orElseThrow(() -> timeline.noSuchSnapshot(commit.id()));
        if (planner == null || !start.equals(List.of(replay, step.schema().id()))) {
            start = List.of(replay, step.schema().id());
            TableSchema schema = ReadSupport.withUnreadableColumnsMarked(step.schema());
            planner = new RebuildPlanner(new TableState(table, schema, Optional.of(commit), Optional.empty(), Optional.of(replay), 0), filter, WHOLE);
        }
        return planner.advancedTo(commit).plan();
    }
}
