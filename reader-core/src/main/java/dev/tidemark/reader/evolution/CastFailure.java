package dev.tidemark.reader.evolution;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import io.trino.spi.TrinoException;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_DATA;

/**
 * A value does not fit the type that its column was given later. Unlike other bad data, no repair of a file would mend it.
 */
@Internal
public final class CastFailure
        extends TrinoException
{
    CastFailure(Field column, String place, RuntimeException cause)
    {
        super(PAIMON_BAD_DATA, message(column, place, cause), cause);
    }

    private static String message(Field column, String place, RuntimeException cause)
    {
        return "A value of column %s in %s cannot be cast to the column's new type %s (%s); change the type back"
                .formatted(column.name(), place, column.type().sqlType(), cause.getMessage());
    }
}
