package dev.tidemark.trino.system;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Cancellation;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.reader.lineage.TimeSearch;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;

/**
 * Reads the snapshots that a filter on {@code $snapshots} may keep, as they are asked for.
 */
final class SnapshotSelection
{
    // Looking for this many files costs no more than listing them
    private static final int MAX_NAMED_IDS = 32;

    private SnapshotSelection() {}

    /**
     * Oldest first, or newest first if the times are limited.
     */
    static Stream<Snapshot> read(Table table, Domain ids, Domain times)
    {
        if (ids.getValues().isNone() || times.getValues().isNone()) {
            return Stream.empty();
        }
        Snapshots snapshots = table.snapshots();
        Optional<List<Long>> named = ids.getValues().intersect(ValueSet.ofRanges(Range.greaterThanOrEqual(BIGINT, 0L))).tryExpandRanges(MAX_NAMED_IDS)
                .map(values -> values.stream().map(Long.class::cast).sorted().toList());
        List<Long> wanted = named.orElseGet(() -> snapshots.ids().stream().filter(ids::includesNullableValue).toList());
        Range span = times.getValues().getRanges().getSpan();
        if (span.isAll()) {
            return ConcurrentReads.map(wanted.stream(), snapshots::find).mapMulti(Optional::ifPresent);
        }
        Instant from = span.getLowValue().map(SnapshotSelection::instant).orElse(Instant.MIN);
        Instant until = span.getHighValue().map(SnapshotSelection::instant).orElse(Instant.MAX);
        TimeSearch search = new TimeSearch(table, from, until);
        Iterator<Long> unread = wanted.reversed().iterator();
        return Streams.stream(new AbstractIterator<Snapshot>()
        {
            private long highest = Long.MAX_VALUE;

            @Override
            protected @Nullable Snapshot computeNext()
            {
                while (unread.hasNext()) {
                    Cancellation.check();
                    long id = unread.next();
                    if (id <= highest && search.atOrBelow(id) == id) {
                        // The search would also find the changelog's record of a snapshot that has expired
                        Optional<Snapshot> snapshot = snapshots.find(id);
                        if (snapshot.isPresent()) {
                            highest = unread.hasNext() ? search.nextBelow(snapshot.get()) : 0;
                            return snapshot.get();
                        }
                    }
                }
                return endOfData();
            }
        });
    }

    private static Instant instant(Object packed)
    {
        return Instant.ofEpochMilli(unpackMillisUtc((long) packed));
    }
}
