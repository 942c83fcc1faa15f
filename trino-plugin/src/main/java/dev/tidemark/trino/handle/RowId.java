package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.SplitReader;
import io.trino.spi.type.RowType;

import java.util.List;

/**
 * Tells a writer which row a statement changes: the whole row exactly as it is stored and, in a table without a key,
 * its file and position after that.
 */
@Internal
public final class RowId
{
    public static final int FIELD_ID = Integer.MIN_VALUE;

    private RowId() {}

    public static List<Field> fields(TableSchema schema)
    {
        if (schema.hasPrimaryKey()) {
            return schema.fields();
        }
        return ImmutableList.<Field>builder().addAll(schema.fields()).add(SplitReader.PATH, SplitReader.POSITION).build();
    }

    public static PaimonColumnHandle column(TableSchema schema)
    {
        return new PaimonColumnHandle(
                FIELD_ID, ImmutableList.of(), "$row_id", RowType.anonymous(fields(schema).stream().map(field -> field.type().storedType()).toList()));
    }
}
