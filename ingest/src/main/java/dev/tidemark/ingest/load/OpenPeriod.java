package dev.tidemark.ingest.load;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.writer.upkeep.PeriodEnds;

import java.util.OptionalLong;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/**
 * The period of automatic tags that a table's watermark is in.
 * <p>
 * A tag goes to the first snapshot whose watermark has reached its period's end. So before a load writes an event that takes the watermark that far,
 * it commits what it has, and then one empty snapshot for each end that is passed. With shifts that end at 14:00 and 22:00:
 * <pre>
 * events     13:10  13:50                   23:30
 * snapshots         1: two rows, 13:50
 *                   2: no row,   14:00      the tag of the early shift
 *                   3: no row,   22:00      the tag of the late shift
 *                                           4: one row, 23:30
 * </pre>
 * Snapshot 1 cannot take the tag itself: with deletion vectors, readers see its rows only after the compaction that follows it.
 */
final class OpenPeriod
{
    // One event with a wrong year must not make thousands of tags
    private static final int MAX_ENDS_AT_ONCE = 100;

    private final Table table;
    private final PeriodEnds ends;
    private long start;
    private long end;

    OpenPeriod(Table table, PeriodEnds ends)
    {
        this.table = table;
        this.ends = ends;
        refresh();
    }

    /**
     * The first watermark of a table ends a period too, since Paimon tags the snapshot that has it.
     */
    boolean isEndedBy(long watermark)
    {
        return watermark >= end && PeriodEnds.covers(watermark);
    }

    boolean startsAfter(long eventTime)
    {
        return eventTime < start;
    }

    /**
     * Moves on to the period of a watermark.
     *
     * @param commitWatermark commits a snapshot without rows
     */
    void moveTo(long watermark, LongConsumer commitWatermark)
    {
        refresh();
        if (!isEndedBy(watermark)) {
            return;
        }
        long last = ends.lastUpTo(watermark);
        if (end != Long.MIN_VALUE) {
            LongStream.iterate(end, passed -> passed < last, ends::firstAfter).limit(MAX_ENDS_AT_ONCE).forEach(commitWatermark);
        }
        commitWatermark.accept(last);
        refresh();
    }

    // Other loads move the watermark too
    private void refresh()
    {
        long watermark = table.snapshots().latest().map(Snapshot::watermark).orElse(OptionalLong.empty()).orElse(Long.MIN_VALUE);
        if (PeriodEnds.covers(watermark)) {
            start = ends.lastUpTo(watermark);
            end = ends.firstAfter(watermark);
        }
        else {
            start = Long.MIN_VALUE;
            end = watermark < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
    }
}
