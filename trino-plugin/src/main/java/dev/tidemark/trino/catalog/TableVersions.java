package dev.tidemark.trino.catalog;

import dev.tidemark.Internal;
import dev.tidemark.format.type.Instants;
import dev.tidemark.trino.config.InstantParser;
import io.airlift.slice.Slice;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.PointerType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.Set;

import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;

/**
 * Reads the values of {@code AS OF} clauses.
 */
@Internal
public final class TableVersions
{
    private TableVersions() {}

    /**
     * A value without a zone is in the session's, and a date is its first moment.
     */
    public static Instant instant(ConnectorSession session, Type type, Object value)
    {
        ZoneId zone = session.getTimeZoneKey().getZoneId();
        return switch (type) {
            case DateType _ -> LocalDate.ofEpochDay((long) value).atStartOfDay(zone).toInstant();
            case TimestampType _ -> InstantParser.of(LocalDateTime.ofInstant(Instants.toInstant(type, value).truncatedTo(MICROS), ZoneOffset.UTC), zone);
            case TimestampWithTimeZoneType _ -> Instants.toInstant(type, value).truncatedTo(MILLIS);
            default -> throw unsupported("Unsupported type for temporal table version: %s", type.getDisplayName());
        };
    }

    public static Optional<String> text(ConnectorTableVersion version)
    {
        boolean isText = version.getPointerType() == PointerType.TARGET_ID && version.getVersionType() instanceof VarcharType;
        return isText ? Optional.of(((Slice) version.getVersion()).toStringUtf8()) : Optional.empty();
    }

    public static long snapshotId(Type type, Object value)
    {
        if (!Set.of(TINYINT, SMALLINT, INTEGER, BIGINT).contains(type)) {
            throw unsupported("Unsupported type for table version: %s. Give a snapshot id, or the name of a tag or branch.", type.getDisplayName());
        }
        return (long) value;
    }
}
