package dev.tidemark.trino.materialized;

import dev.tidemark.Internal;
import dev.tidemark.trino.catalog.TableVersions;
import io.airlift.slice.Slices;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.PointerType;
import io.trino.spi.type.DateTimeEncoding;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampWithTimeZoneType;

import java.time.Instant;
import java.util.Optional;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The version that a view's query names for a source. Exactly one component is present.
 *
 * @param name of a tag or a branch, or a receipt
 */
@Internal
public record AsOf(Optional<Long> snapshotId, Optional<String> name, Optional<Instant> instant)
{
    static AsOf of(ConnectorSession session, ConnectorTableVersion version)
    {
        if (version.getPointerType() == PointerType.TEMPORAL) {
            return new AsOf(Optional.empty(), Optional.empty(), Optional.of(TableVersions.instant(session, version.getVersionType(), version.getVersion())));
        }
        Optional<String> name = TableVersions.text(version);
        Optional<Long> id = name.isPresent() ? Optional.empty() : Optional.of(TableVersions.snapshotId(version.getVersionType(), version.getVersion()));
        return new AsOf(id, name, Optional.empty());
    }

    ConnectorTableVersion toTrino()
    {
        return snapshotId.map(id -> new ConnectorTableVersion(PointerType.TARGET_ID, BIGINT, id))
                .or(() -> name.map(text -> new ConnectorTableVersion(PointerType.TARGET_ID, VARCHAR, Slices.utf8Slice(text))))
                .orElseGet(() -> new ConnectorTableVersion(
                        PointerType.TEMPORAL,
                        TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS,
                        DateTimeEncoding.packDateTimeWithZone(instant.orElseThrow().toEpochMilli(), TimeZoneKey.UTC_KEY)));
    }
}
