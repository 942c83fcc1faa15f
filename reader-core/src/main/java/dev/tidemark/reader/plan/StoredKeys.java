package dev.tidemark.reader.plan;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.evolution.SqlValues;

/**
 * Tells when what a table knows of its stored keys also holds for the values that a query sees.
 */
@Internal
public final class StoredKeys
{
    private StoredKeys() {}

    /**
     * Whether two stored values are equal, or in order, exactly when their SQL values are. Not so for floating-point numbers, whose two zeros are
     * different keys, nor for a CHAR or a timestamp that is stored with blanks or digits that a query does not see.
     */
    public static boolean compareAsInSql(Field field)
    {
        return BucketPruner.hasOneFormPerValue(field) && SqlValues.isExact(field.type()) && SqlValues.toSql(field.type()).isIdentity();
    }
}
