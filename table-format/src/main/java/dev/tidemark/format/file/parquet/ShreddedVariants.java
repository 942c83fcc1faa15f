package dev.tidemark.format.file.parquet;

import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.VariantBlock;
import io.trino.spi.type.RowType;
import org.apache.parquet.schema.GroupType;

import java.util.Optional;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * Turns the columns of a VARIANT back into values.
 */
final class ShreddedVariants
{
    private ShreddedVariants() {}

    static RowType physicalType(org.apache.parquet.schema.Type column)
    {
        GroupType group = column.asGroupType();
        if (group.containsField("typed_value")) {
            throw new TrinoException(NOT_SUPPORTED, "VARIANT column %s is shredded (variant.shreddingSchema or variant.inferShreddingSchema), which is not supported; leave the column out of the query".formatted(column.getName()));
        }
        return RowType.rowType(RowType.field("metadata", VARBINARY), RowType.field("value", VARBINARY));
    }

    static Block assemble(RowType physical, Block block)
    {
        RowBlock rows = (RowBlock) block;
        return VariantBlock.create(rows.getPositionCount(), rows.getFieldBlock(0), rows.getFieldBlock(1), Optional.ofNullable(rows.getRawValueIsValid()));
    }
}
