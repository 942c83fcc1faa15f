package dev.tidemark.format.schema;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Api;
import dev.tidemark.format.type.Field;

import java.util.List;

/**
 * Columns of a partial-update table that change only when their sequence columns do not go back.
 *
 * @param removesRecord whether a delete that wins this group removes the whole row
 */
@Api
public record SequenceGroup(List<Field> sequence, List<Field> guarded, boolean removesRecord)
{
    public SequenceGroup
    {
        sequence = ImmutableList.copyOf(sequence);
        guarded = ImmutableList.copyOf(guarded);
    }
}
