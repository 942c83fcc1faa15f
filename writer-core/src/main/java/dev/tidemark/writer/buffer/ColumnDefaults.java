package dev.tidemark.writer.buffer;

import com.google.common.base.Suppliers;
import dev.tidemark.Internal;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.file.RecordLayout;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.ValueBlock;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_INVALID_DEFINITION;

/**
 * Puts a column's default in place of its nulls, as Paimon's writers do. A default that cannot be read fails only the rows that need it.
 */
@Internal
public final class ColumnDefaults
{
    private final TableSchema schema;
    private final Map<Integer, Supplier<ValueBlock>> defaults = new HashMap<>();

    /**
     * @param applies picks the columns whose defaults are filled in
     */
    public ColumnDefaults(TableName table, TableSchema schema, Predicate<Field> applies)
    {
        this.schema = schema;
        for (int channel = 0; channel < schema.fields().size(); channel++) {
            Field field = schema.fields().get(channel);
            if (field.defaultValue().isPresent() && applies.test(field)) {
                defaults.put(channel, Suppliers.memoize(() -> value(table, field)));
            }
        }
    }

    /**
     * @param rows all columns of the schema, of their stored types
     */
    public Page fill(Page rows)
    {
        Block[] blocks = RecordLayout.blocks(rows);
        defaults.forEach((channel, value) -> {
            Block block = blocks[channel];
            if (RecordRules.hasNull(block)) {
                BlockBuilder filled = schema.fields().get(channel).type().storedType().createBlockBuilder(null, block.getPositionCount());
                for (int position = 0; position < block.getPositionCount(); position++) {
                    if (block.isNull(position)) {
                        filled.append(value.get(), 0);
                    }
                    else {
                        filled.append(block.getUnderlyingValueBlock(), block.getUnderlyingValuePosition(position));
                    }
                }
                blocks[channel] = filled.build();
            }
        });
        return new Page(rows.getPositionCount(), blocks);
    }

    private static ValueBlock value(TableName table, Field field)
    {
        String text = field.defaultValue().orElseThrow();
        try {
            return DefaultText.parse(field.type(), text);
        }
        catch (RuntimeException e) {
            String message = "The default %s of column %s of table %s cannot be used (%s); change it, or give the column a value";
            throw new TrinoException(PAIMON_INVALID_DEFINITION, message.formatted(text, field.name(), table, e.getMessage()), e);
        }
    }
}
