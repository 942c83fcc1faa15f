package dev.tidemark.reader.history;

import com.google.common.base.Splitter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

final class TestBoundaries
{
    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "HOUR | Europe/Paris | 2025-10-26T01:00+02:00 2025-10-26T02:00+02:00 2025-10-26T02:00+01:00 2025-10-26T03:00+01:00",
            "HOUR | Europe/Paris | 2025-03-30T01:00+01:00 2025-03-30T03:00+02:00",
            "HOUR | Asia/Kathmandu | 2025-01-01T23:00+05:45 2025-01-02T00:00+05:45",
            "HOUR | Australia/Lord_Howe | 2025-10-05T01:00+10:30 2025-10-05T03:00+11:00",
            "HOUR | Australia/Lord_Howe | 2025-04-06T01:00+11:00 2025-04-06T02:00+10:30",
            "MINUTE | Europe/Paris | 2025-10-26T02:59+02:00 2025-10-26T02:00+01:00",
            "DAY | America/Santiago | 2025-09-06T00:00-04:00 2025-09-07T01:00-03:00 2025-09-08T00:00-03:00",
            "DAY | America/Havana | 2025-11-02T00:00-04:00 2025-11-03T00:00-05:00",
            "DAY | Pacific/Apia | 2011-12-29T00:00-10:00 2011-12-31T00:00+14:00",
            "DAY | UTC | 1969-12-31T00:00Z 1970-01-01T00:00Z",
    })
    void testNeighbours(Boundaries.Unit unit, ZoneId zone, String series)
    {
        Boundaries boundaries = new Boundaries(unit, zone);
        List<Long> times = Splitter.on(' ').splitToStream(series).map(text -> OffsetDateTime.parse(text).toInstant().toEpochMilli()).toList();
        for (int index = 1; index < times.size(); index++) {
            long earlier = times.get(index - 1);
            long later = times.get(index);
            assertThat(boundaries.atOrAfter(earlier)).isEqualTo(earlier);
            assertThat(boundaries.atOrAfter(earlier + 1)).isEqualTo(later);
            assertThat(boundaries.atOrBefore(later)).isEqualTo(later);
            assertThat(boundaries.atOrBefore(later - 1)).isEqualTo(earlier);
        }
    }
}
