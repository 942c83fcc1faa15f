package dev.tidemark.trino.catalog;

import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.testing.TestingConnectorSession;
import org.junit.jupiter.api.Test;

import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.TimestampType.TIMESTAMP_PICOS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_PICOS;
import static org.assertj.core.api.Assertions.assertThat;

final class TestTableVersions
{
    private final ConnectorSession session = TestingConnectorSession.builder().setTimeZoneKey(getTimeZoneKey("+02:00")).build();

    @Test
    void testValueWithoutZoneIsInThatOfTheSessionAndKeepsMicroseconds()
    {
        assertThat(TableVersions.instant(session, DATE, 1L)).isEqualTo("1970-01-01T22:00:00Z");
        assertThat(TableVersions.instant(session, TIMESTAMP_MICROS, -1L)).isEqualTo("1969-12-31T21:59:59.999999Z");
        assertThat(TableVersions.instant(session, TIMESTAMP_PICOS, new LongTimestamp(-1, 999_999))).isEqualTo("1969-12-31T21:59:59.999999Z");
    }

    @Test
    void testValueWithZoneKeepsMilliseconds()
    {
        Object value = LongTimestampWithTimeZone.fromEpochMillisAndFraction(-1, 999_999_999, UTC_KEY);
        assertThat(TableVersions.instant(session, TIMESTAMP_TZ_PICOS, value)).isEqualTo("1969-12-31T23:59:59.999Z");
    }
}
