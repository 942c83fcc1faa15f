package dev.tidemark.format.file;

import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;

import java.time.ZoneId;
import java.util.List;

/**
 * The columns that a file itself declares. All are nullable and have the id 0.
 *
 * @param clockZone the zone in which the writer turned wall clocks into the instants that the file holds
 */
@Internal
public record FileColumns(List<Field> fields, ZoneId clockZone)
{
    // Paimon has no such types. The readers give their bits as signed integers.
    public static final DataType UNSIGNED_INT = unsupported("unsigned integer");
    public static final DataType UNSIGNED_BIGINT = unsupported("unsigned bigint");

    public static DataType unsupported(String description)
    {
        return new DataType.Unsupported(description, "", true);
    }
}
