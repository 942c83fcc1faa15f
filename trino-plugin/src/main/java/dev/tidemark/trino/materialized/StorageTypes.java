package dev.tidemark.trino.materialized;

import dev.tidemark.format.type.TrinoTypes;
import dev.tidemark.trino.ddl.PaimonTypes;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.StandardTypes;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;

/**
 * The types in which a view's columns are stored. What Paimon has no exact type for is stored as text, and Trino casts to it and back.
 */
final class StorageTypes
{
    private static final Set<String> TEXT_WITHOUT_LOSS = Set.of(StandardTypes.UUID, StandardTypes.IPADDRESS, StandardTypes.NUMBER);

    private StorageTypes() {}

    static Type stored(Type type)
    {
        return convert(type, false);
    }

    /**
     * The type in which a refresh takes the values. Timestamps keep their zone until {@link ZonedTextSink}.
     */
    static Type written(Type type)
    {
        return convert(type, true);
    }

    private static Type convert(Type type, boolean keepZoned)
    {
        return switch (type) {
            case TimestampWithTimeZoneType _ -> keepZoned ? type : VARCHAR;
            case TimeWithTimeZoneType _ -> VARCHAR;
            case TimeType time when time.getPrecision() > PaimonTypes.MAX_TIME_PRECISION -> VARCHAR;
            case TimestampType timestamp when timestamp.getPrecision() > PaimonTypes.MAX_TIMESTAMP_PRECISION -> VARCHAR;
            case ArrayType array -> new ArrayType(convert(array.getElementType(), keepZoned));
            case MapType map -> new MapType(convert(map.getKeyType(), keepZoned), convert(map.getValueType(), keepZoned), TrinoTypes.TYPE_OPERATORS);
            case RowType row -> row(row, keepZoned);
            default -> TEXT_WITHOUT_LOSS.contains(type.getBaseName()) ? VARCHAR : PaimonTypes.substitute(type).orElse(type);
        };
    }

    // Trino casts rows by position, so members that lack distinct names can be given some
    private static Type row(RowType row, boolean keepZoned)
    {
        List<RowType.Field> members = row.getFields();
        long names = members.stream().flatMap(member -> member.getName().stream()).map(name -> name.toLowerCase(ENGLISH)).distinct().count();
        boolean named = names == members.size();
        return RowType.from(IntStream.range(0, members.size())
                .mapToObj(index -> RowType.field(
                        named ? members.get(index).getName().orElseThrow() : "field" + index, convert(members.get(index).getType(), keepZoned)))
                .toList());
    }
}
