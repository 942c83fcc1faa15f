package dev.tidemark.reader.history;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.Step;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static java.util.Comparator.comparing;

/**
 * How complete a table's history is, and how its archive is doing. These figures are of today, whichever version a query reads.
 *
 * @param gaps the spans after the earliest instant that cannot be read, oldest first
 * @param lag empty unless history is being recorded
 * @param size empty if there is no archive
 */
@Internal
public record HistoryHealth(List<Gap> gaps, Optional<Lag> lag, Optional<Size> size)
{
    public HistoryHealth
    {
        gaps = ImmutableList.copyOf(gaps);
    }

    public static HistoryHealth of(Table table, Instant now)
    {
        while (true) {
            Optional<Seam> seam = Seam.of(table);
            try {
                boolean recording = Archive.retention(table, table.schemas().latest()).isPresent();
                return new HistoryHealth(
                        gaps(table, seam, now),
                        recording ? Optional.of(lag(table, seam, now)) : Optional.empty(),
                        seam.map(found -> size(found.archive())));
            }
            catch (TrinoException e) {
                if (!Storage.isMissingFile(e) || Archive.isCurrent(table, seam.map(Seam::archive))) {
                    throw e;
                }
            }
        }
    }

    private static List<Gap> gaps(Table table, Optional<Seam> seam, Instant now)
    {
        List<Gap> gaps = new ArrayList<>();
        seam.ifPresent(found -> {
            Archive archive = found.archive();
            Instant firstUnarchived = new Timeline(table).commit(found.nextId()).map(Snapshot::time).orElse(now);
            for (long step : archive.state().gaps()) {
                gaps.add(new Gap(archive.log().step(step).time(), step < archive.state().last() ? archive.log().step(step + 1).time() : firstUnarchived));
            }
            found.bridge().filter(Step::isGap).ifPresent(gap -> gaps.add(new Gap(gap.time(), firstUnarchived)));
        });
        seam.map(Seam::unrecordedErasures).orElseGet(table.erasures()::all).forEach(erasure -> gaps.add(new Gap(erasure.from(), erasure.until())));
        if (gaps.isEmpty()) {
            return gaps;
        }

        Instant earliest = RebuildRules.earliestInstant(table, table.schemas().latest()).orElse(now);
        List<Gap> joined = new ArrayList<>();
        for (Gap gap : gaps.stream().filter(gap -> gap.until().isAfter(Comparators.max(earliest, gap.from()))).sorted(comparing(Gap::from)).toList()) {
            if (joined.isEmpty() || gap.from().isAfter(joined.getLast().until())) {
                joined.add(gap);
            }
            else {
                Gap previous = joined.removeLast();
                joined.add(new Gap(previous.from(), Comparators.max(previous.until(), gap.until())));
            }
        }
        return joined;
    }

    private static Lag lag(Table table, Optional<Seam> seam, Instant now)
    {
        long next = seam.map(Seam::nextId).or(() -> table.changelogs().earliest().or(table.snapshots()::earliest).map(Snapshot::id)).orElse(1L);
        long latest = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        Duration age = new Timeline(table).commit(next).map(oldest -> Duration.between(oldest.time(), now)).orElse(Duration.ZERO);
        return new Lag(Math.max(0, latest - next + 1), Comparators.max(age, Duration.ZERO));
    }

    private static Size size(Archive archive)
    {
        List<ArchiveFile> files = archive.allFiles();
        return new Size(files.stream().mapToLong(file -> file.file().fileSize()).sum(), files.size());
    }

    /**
     * @param until excluded. It is the present if the gap has not ended.
     */
    public record Gap(Instant from, Instant until) {}

    /**
     * @param commits how many are not archived
     * @param time the age of the oldest of them
     */
    public record Lag(long commits, Duration time) {}

    /**
     * The data files of the archive's latest version.
     */
    public record Size(long bytes, long files) {}
}
