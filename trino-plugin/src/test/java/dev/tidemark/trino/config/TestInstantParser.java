package dev.tidemark.trino.config;

import org.junit.jupiter.api.Test;

import java.time.ZoneId;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestInstantParser
{
    private static final ZoneId PARIS = ZoneId.of("Europe/Paris");

    @Test
    void testSpellings()
    {
        for (String text : List.of(
                "2026-03-01T14:00",
                "2026-03-01 14:00:00.000",
                "2026-03-01T14:00+01:00",
                "2026-03-01T14:00+0100",
                "2026-03-01T15:00 +02",
                "2026-03-01T13:00Z",
                "2026-03-01 13:00:00 UTC",
                "2026-03-01 22:00 Asia/Tokyo",
                "2026-03-01T22:00+09:00[Asia/Tokyo]")) {
            assertThat(InstantParser.parse("as_of", text, PARIS)).as(text).isEqualTo("2026-03-01T13:00:00Z");
        }
        assertThat(InstantParser.parse("as_of", "2026-03-01", PARIS)).isEqualTo("2026-02-28T23:00:00Z");
        assertThat(InstantParser.parse("as_of", "2025-10-26T02:30+02:00", PARIS)).isEqualTo("2025-10-26T00:30:00Z");
    }

    @Test
    void testWhatIsNotATime()
    {
        // The last is an offset whose plus sign a URL has turned into a space
        for (String text : List.of("", "14:00", "2026-02-30", "2026-03-01T25:00", "1772370000000", "2026-03-01T14:00 01:00")) {
            assertThatThrownBy(() -> InstantParser.parse("as_of", text, PARIS)).as(text).hasMessageStartingWith("as_of must be an ISO-8601 time");
        }
    }
}
