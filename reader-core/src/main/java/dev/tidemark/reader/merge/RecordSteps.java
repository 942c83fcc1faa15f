package dev.tidemark.reader.merge;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.reader.merge.Engine.Outcome;
import io.trino.spi.TrinoException;

import java.util.List;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_MERGE_FAILED;
import static dev.tidemark.reader.merge.Window.NO_ROW;

/**
 * Turns the records of a window into {@link Steps} for {@code partial-update} and {@code aggregation}, before any sequence group is considered,
 * and notes whether each key ends as a row or as a retraction. Both engines' rules for DELETE and UPDATE_BEFORE records are here.
 */
final class RecordSteps
{
    private final MergeOptions options;
    private final int[] slots;
    private final Steps steps;
    private final int[] lastRows;
    private final boolean[] retracted;

    /**
     * @param removingGroups the sequence columns of the groups whose deletes remove the row
     */
    RecordSteps(RecordsByAge history, MergeOptions options, List<int[]> removingGroups)
    {
        Window window = history.window();
        byte[] kinds = window.kinds().orElse(null);
        this.options = options;
        this.slots = window.slots();
        this.steps = new Steps(history.rows().size() + (kinds == null ? 0 : window.keyCount()));
        this.lastRows = window.noRows();
        this.retracted = new boolean[window.keyCount()];

        if (kinds == null) {
            playAdds(history);
        }
        else if (options.engine() == MergeEngine.AGGREGATION) {
            playAggregation(history, kinds);
        }
        else {
            playPartialUpdate(history, kinds, removingGroups.stream().map(columns -> new GroupState(window, columns)).toList());
        }
    }

    Steps steps()
    {
        return steps;
    }

    Outcome outcome()
    {
        return new Outcome(lastRows, retracted);
    }

    private void playAdds(RecordsByAge history)
    {
        RowList rows = history.rows();
        int[] counts = history.counts();
        for (int i = 0; i < rows.size(); i++) {
            int row = rows.get(i);
            steps.add(row, counts[slots[row]] == 1 ? Steps.SET : Steps.ADD);
            lastRows[slots[row]] = row;
        }
    }

    private void playAggregation(RecordsByAge history, byte[] kinds)
    {
        RowList rows = history.rows();
        int[] counts = history.counts();
        for (int i = 0; i < rows.size(); i++) {
            int row = rows.get(i);
            int slot = slots[row];
            boolean retraction = RowKind.isRetraction(kinds[row]);
            boolean replaces = counts[slot] == 1 || (options.removeRecordOnDelete() && kinds[row] == RowKind.DELETE.code());
            if (replaces) {
                steps.add(row, Steps.SET);
            }
            else {
                steps.add(row, retraction ? Steps.RETRACT : Steps.ADD);
            }
            retracted[slot] = replaces && retraction;
            lastRows[slot] = row;
        }
    }

    private void playPartialUpdate(RecordsByAge history, byte[] kinds, List<GroupState> removingGroups)
    {
        RowList rows = history.rows();
        int[] counts = history.counts();
        boolean[] added = new boolean[lastRows.length];
        for (int i = 0; i < rows.size(); i++) {
            int row = rows.get(i);
            int slot = slots[row];
            boolean retraction = RowKind.isRetraction(kinds[row]);
            if (counts[slot] == 1 || (retraction && lastRows[slot] == NO_ROW)) {
                record(row, Steps.SET, removingGroups);
                lastRows[slot] = row;
            }
            added[slot] |= !retraction;
            retracted[slot] = !added[slot];
            if (counts[slot] == 1 || (retraction && options.ignoreDelete())) {
                continue;
            }
            lastRows[slot] = row;
            if (!retraction) {
                record(row, Steps.ADD, removingGroups);
            }
            else if (kinds[row] == RowKind.DELETE.code() && removesRow(row, removingGroups)) {
                record(row, Steps.SET, removingGroups);
                retracted[slot] = true;
            }
            else if (!options.sequenceGroups().isEmpty()) {
                record(row, Steps.RETRACT, removingGroups);
            }
            else if (!options.removeRecordOnDelete()) {
                throw new TrinoException(PAIMON_MERGE_FAILED, "The partial-update engine cannot take a delete or update-before record. "
                        + "Set 'ignore-delete' to skip them, 'partial-update.remove-record-on-delete' to remove the row, "
                        + "or sequence groups to retract columns");
            }
        }
    }

    private boolean removesRow(int row, List<GroupState> removingGroups)
    {
        if (options.sequenceGroups().isEmpty()) {
            return options.removeRecordOnDelete();
        }
        for (GroupState group : removingGroups) {
            if (group.isNewest(row, slots[row])) {
                return true;
            }
        }
        return false;
    }

    private void record(int row, byte action, List<GroupState> removingGroups)
    {
        steps.add(row, action);
        for (GroupState group : removingGroups) {
            if (action == Steps.SET || group.isNewest(row, slots[row])) {
                group.set(row, slots[row]);
            }
        }
    }
}
