package dev.tidemark.reader.merge;

import dev.tidemark.reader.keys.KeyAligner;
import dev.tidemark.reader.keys.KeySpan;
import dev.tidemark.reader.keys.Lineup;
import dev.tidemark.reader.merge.RunCursor.Pending;
import io.trino.spi.TrinoException;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_BAD_DATA;
import static java.util.Comparator.comparingLong;

/**
 * Cuts runs into windows by decoding their keys.
 * <p>
 * Invariant: a window has every record of each of its keys. Each run holds one batch; the least of the batches' last keys
 * is the bound, because beyond it some run has not yet shown what it holds.
 * <pre>
 * run A   10 20 30 40 | 50 ...       bound 40
 * run B   20 25 45 60 | 70 ...       window: A 10 20 30 40, B 20 25; B keeps 45 60
 * </pre>
 */
final class KeyWindows
{
    private final MergeColumns columns;
    private final List<RunCursor> cursors;
    private final MergeInputs inputs;
    private final KeyAligner aligner = new KeyAligner();

    private record Taken(Segment segment, KeySpan span) {}

    KeyWindows(MergeColumns columns, List<RunCursor> cursors, MergeInputs inputs)
    {
        this.inputs = inputs;
        this.columns = columns;
        this.cursors = cursors;
    }

    @Nullable
    Window next()
    {
        KeySpan bound = null;
        for (RunCursor cursor : cursors) {
            Pending pending = cursor.pending();
            if (pending != null && (bound == null || pending.span().keys().compare(pending.span().to() - 1, bound.keys(), bound.to() - 1) < 0)) {
                bound = pending.span();
            }
        }
        if (bound == null) {
            return null;
        }

        List<Taken> taken = new ArrayList<>();
        for (RunCursor cursor : cursors) {
            Pending pending = cursor.pending();
            if (pending == null) {
                continue;
            }
            KeySpan span = pending.span();
            int end = span.keys() == bound.keys() ? span.to() : span.keys().firstAbove(span.from(), span.to(), bound.keys(), bound.to() - 1);
            if (end > span.from()) {
                taken.add(new Taken(
                        new Segment(pending.input(), pending.batchPosition() + span.from(), end - span.from(), pending.batch(), span.from()),
                        new KeySpan(span.keys(), span.from(), end)));
                cursor.consume(pending, end);
            }
        }
        taken.sort(comparingLong(part -> part.segment().file().minSequenceNumber()));

        List<Segment> segments = taken.stream().map(Taken::segment).toList();
        String unsorted = "Data file %s is not sorted by the table's key. Restore it from a backup, or roll back to a snapshot without it";
        Lineup lineup = aligner.align(
                taken.stream().map(Taken::span).toList(), span -> new TrinoException(PAIMON_BAD_DATA, unsorted.formatted(segments.get(span).file().name())));
        return new Window(columns, segments, true, lineup, inputs.startWindow());
    }

    void close()
    {
        cursors.forEach(RunCursor::close);
    }

    boolean skippedRows()
    {
        return cursors.stream().anyMatch(RunCursor::skippedRows);
    }
}
