package dev.tidemark.ingest.load;

import dev.tidemark.Api;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.SequenceGroup;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.ingest.Setting;

import java.util.Optional;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * What a delete event does to its row. The table's options decide that. A load that names a strategy only checks that they agree with it.
 */
@Api
public enum DeleteStrategy
{
    IGNORE("'ignore-delete' = 'true'"),
    NULL_COLUMNS("'merge-engine' = 'partial-update' with a sequence group for each source, and no option that ignores deletes or removes records"),
    DELETE_ROW("the deduplicate engine without 'ignore-delete', or one of the 'remove-record-on-delete' and 'remove-record-on-sequence-group' options");

    private final String requirement;

    DeleteStrategy(String requirement)
    {
        this.requirement = requirement;
    }

    void check(TableName table, TableSchema schema)
    {
        if (!of(schema).equals(Optional.of(this))) {
            String actual = of(schema).map(other -> "treats deletes as " + other).orElse("treats deletes in none of the three ways");
            throw invalid("%s is %s, but table %s %s. For %s it needs %s", Setting.DELETE_STRATEGY, this, table, actual, this, requirement);
        }
    }

    static Optional<DeleteStrategy> of(TableSchema schema)
    {
        if (MergeOptions.ignoresDeletes(schema.options())) {
            return Optional.of(IGNORE);
        }
        if (!schema.hasPrimaryKey()) {
            return Optional.empty();
        }
        MergeOptions merge = MergeOptions.of(schema);
        if (merge.engine() == MergeEngine.DEDUPLICATE || merge.removeRecordOnDelete()
                || merge.sequenceGroups().stream().anyMatch(SequenceGroup::removesRecord)) {
            return Optional.of(DELETE_ROW);
        }
        return merge.sequenceGroups().isEmpty() ? Optional.empty() : Optional.of(NULL_COLUMNS);
    }

    @Override
    public String toString()
    {
        return Options.spelling(this);
    }
}
