package dev.tidemark.trino.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.ViewMark;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;

/**
 * Tells the table that stores a materialized view from an ordinary one. It has the view's name, so the rules for that name cover every route to it.
 */
@Internal
public final class ViewStorage
{
    private ViewStorage() {}

    public static TrinoException reservedOption()
    {
        return error(
                INVALID_TABLE_PROPERTY,
                "The option '%s' cannot be set or removed. Use CREATE MATERIALIZED VIEW or DROP MATERIALIZED VIEW.",
                ViewMark.OPTION);
    }

    /**
     * The refusal of whatever would read or change the stored rows as those of a table.
     */
    public static TrinoException notATable(TableName name)
    {
        String advice = "Read it by its plain name, and change it with REFRESH, ALTER or DROP MATERIALIZED VIEW.";
        return unsupported("'%s' is a materialized view, not a table. %s", name, advice);
    }
}
