package dev.tidemark.trino.read;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.reader.evolution.SqlValues;
import dev.tidemark.trino.handle.HiddenColumns;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.TupleDomain;

/**
 * Translates a query's filters into the cores' terms: field ids and stored types.
 */
public final class Filters
{
    private Filters() {}

    /**
     * The result may let more rows pass than the filter does, never fewer.
     */
    public static TupleDomain<Integer> toStored(TableSchema schema, TupleDomain<PaimonColumnHandle> filter)
    {
        return filter.filter((column, _) -> isPushable(schema, column))
                .transformKeys(PaimonColumnHandle::fieldId)
                .transformDomains((id, domain) -> SqlValues.toStored(HiddenColumns.field(schema, id).type(), domain));
    }

    public static TupleDomain<PaimonColumnHandle> cast(TupleDomain<ColumnHandle> filter)
    {
        return filter.transformKeys(PaimonColumnHandle.class::cast);
    }

    static boolean isPushable(TableSchema schema, PaimonColumnHandle column)
    {
        return column.path().isEmpty() && schema.fieldById(column.fieldId()).filter(field -> field.type() instanceof DataType.Atomic && column.type().isOrderable()).isPresent();
    }

    static boolean isPartitionColumn(TableSchema schema, PaimonColumnHandle column)
    {
        return schema.partitionFields().stream().anyMatch(field -> field.id() == column.fieldId());
    }
}
