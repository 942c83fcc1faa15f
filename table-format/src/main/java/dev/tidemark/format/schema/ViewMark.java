package dev.tidemark.format.schema;

import dev.tidemark.Internal;

/**
 * The option that makes a table the storage of a materialized view, and holds its definition.
 * That names the user as whom the query runs, so no statement may set the option, and it is not among {@link OptionKeys}.
 */
@Internal
public final class ViewMark
{
    public static final String OPTION = "tidemark.materialized-view";

    private ViewMark() {}

    public static boolean isOn(TableSchema schema)
    {
        return schema.options().contains(OPTION);
    }
}
