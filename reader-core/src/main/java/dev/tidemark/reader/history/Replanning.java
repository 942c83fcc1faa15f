package dev.tidemark.reader.history;

import dev.tidemark.format.io.Storage;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import java.util.function.BiFunction;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_SNAPSHOT_EXPIRED;

/**
 * Tries the planning of one query again when files vanish under it, as they do all the time in a table that is being written.
 * With an archive the new plan gives the same rows. Without one it starts later, and further from the commits that are about to expire.
 */
final class Replanning
{
    private static final int MAX_ATTEMPTS = 20;

    private final boolean followsLatest;
    private final CoveredSteps.Reach reach;
    private TableState state;
    private int attempts;

    /**
     * @param followsLatest whether a later state will do for an end if this one expires
     */
    Replanning(TableState state, boolean followsLatest, CoveredSteps.Reach reach)
    {
        this.state = state;
        this.followsLatest = followsLatest;
        this.reach = reach;
    }

    /**
     * @param mayStartLater whether the query can do without the oldest commits that are still there
     */
    <T> T plan(boolean mayStartLater, BiFunction<TableState, CoveredSteps, T> planner)
    {
        while (true) {
            CoveredSteps steps = null;
            try {
                steps = CoveredSteps.upTo(state, mayStartLater ? Math.pow(0.7, attempts) : 1, reach);
                return planner.apply(state, steps);
            }
            catch (TrinoException e) {
                recover(steps, e);
            }
        }
    }

    /**
     * Returns if the failure came about because the steps are outdated. Any other failure is thrown.
     */
    void recover(@Nullable CoveredSteps steps, TrinoException failure)
    {
        boolean vanished = Storage.isMissingFile(failure) || failure.getErrorCode().equals(PAIMON_SNAPSHOT_EXPIRED.toErrorCode());
        if (!vanished || ++attempts > MAX_ATTEMPTS || (steps != null && !steps.isOutdated())) {
            throw state.explain(failure);
        }
        if (followsLatest && (steps == null || steps.archive().isEmpty())) {
            TableState latest = TableState.resolve(state.table(), Version.LATEST);
            state = latest.schema().equals(state.schema()) ? latest : state;
        }
    }
}
