package dev.tidemark.ingest.tail;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.tidemark.Internal;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.condition.Condition;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * Which changes a tail gives, beyond its {@code where}. A change has to pass all parts.
 *
 * @param becomes the new row matches it, and the old one, if there is one, does not
 * @param changed one of these columns has another value than before; empty for any change
 * @param kinds empty for all
 */
@Internal
public record Selection(Optional<Condition> becomes, List<String> changed, Set<RowKind> kinds)
{
    public static final Selection ALL = new Selection(Optional.empty(), List.of(), Set.of());

    public Selection
    {
        changed = ImmutableList.copyOf(changed);
        kinds = ImmutableSet.copyOf(kinds);
        if (becomes.isPresent() && !kinds.isEmpty() && kinds.stream().allMatch(kind -> RowKind.isRetraction(kind.code()))) {
            throw invalid("%s gives only new rows, so %s can be +I or +U with it", Setting.BECOMES, Setting.KIND);
        }
    }

    /**
     * @param text a kind as lines have it, such as {@code +I}, or as {@code $changes} has it, such as {@code insert}
     */
    public static RowKind parseKind(String text)
    {
        return Arrays.stream(RowKind.values())
                .filter(kind -> kind.symbol().equalsIgnoreCase(text) || kind.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> invalid("%s must be +I, -U, +U or -D, or insert, update_before, update_after or delete, but is '%s'", Setting.KIND, text));
    }

    /**
     * Whether it compares each row with the one before, which a table's own changes need not have.
     */
    boolean comparesRows()
    {
        return becomes.isPresent() || !changed.isEmpty();
    }
}
