package dev.tidemark.trino.handle;

import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.SplitReader;

import java.util.List;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The columns that say where a row is stored.
 */
@Internal
public final class HiddenColumns
{
    public static final PaimonColumnHandle PATH = PaimonColumnHandle.of(SplitReader.PATH.withName("$path"));
    public static final PaimonColumnHandle BUCKET = PaimonColumnHandle.of(SplitReader.BUCKET.withName("$bucket"));

    private static final List<Field> FIELDS = ImmutableList.of(
            SplitReader.PATH, SplitReader.BUCKET, SplitReader.POSITION, Field.VALUE_KIND, Field.SEQUENCE_NUMBER);

    private HiddenColumns() {}

    /**
     * The hidden columns that a query can name: {@code $path} and {@code $bucket}, unless the table has a column of that name.
     */
    public static List<PaimonColumnHandle> of(TableSchema schema)
    {
        return Stream.of(PATH, BUCKET)
                .filter(hidden -> schema.fields().stream().noneMatch(field -> field.name().equalsIgnoreCase(hidden.name())))
                .collect(toImmutableList());
    }

    /**
     * A column of the table, or one that the reader adds.
     */
    public static Field field(TableSchema schema, int id)
    {
        return schema.fieldById(id)
                .or(() -> FIELDS.stream().filter(field -> field.id() == id).findFirst())
                .orElseThrow(() -> new IllegalArgumentException("No field with id " + id));
    }
}
