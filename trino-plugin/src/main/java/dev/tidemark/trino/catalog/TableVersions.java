package dev.tidemark.trino.catalog;

import dev.tidemark.trino.config.InstantParser;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.DateType;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Set;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static io.trino.spi.type.Timestamps.NANOSECONDS_PER_MICROSECOND;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;

/**
 * Reads the values of {@code AS OF} clauses.
 */
final class TableVersions
{
    private TableVersions() {}

    /**
     * A value without a zone is in the session's, and a date is its first moment.
     */
    static Instant instant(ConnectorSession session, Type type, Object value)
    {
        ZoneId zone = session.getTimeZoneKey().getZoneId();
        return switch (type) {
            case DateType _ -> LocalDate.ofEpochDay((long) value).atStartOfDay(zone).toInstant();
            case TimestampType _ -> InstantParser.of(localTime(value instanceof LongTimestamp timestamp ? timestamp.getEpochMicros() : (long) value), zone);
            case TimestampWithTimeZoneType _ -> Instant.ofEpochMilli(
                    value instanceof LongTimestampWithTimeZone timestamp ? timestamp.getEpochMillis() : unpackMillisUtc((long) value));
            default -> throw new TrinoException(NOT_SUPPORTED, "Unsupported type for temporal table version: " + type.getDisplayName());
        };
    }

    static long snapshotId(Type type, Object value)
    {
        if (!Set.of(TINYINT, SMALLINT, INTEGER, BIGINT).contains(type)) {
            throw new TrinoException(NOT_SUPPORTED, "Unsupported type for table version: %s. Give a snapshot id, or the name of a tag or branch."
                    .formatted(type.getDisplayName()));
        }
        return (long) value;
    }

    private static LocalDateTime localTime(long epochMicros)
    {
        return LocalDateTime.ofEpochSecond(
                floorDiv(epochMicros, MICROSECONDS_PER_SECOND), floorMod(epochMicros, MICROSECONDS_PER_SECOND) * NANOSECONDS_PER_MICROSECOND, ZoneOffset.UTC);
    }
}
