package dev.tidemark.reader.history;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Erasures;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveMark;
import dev.tidemark.reader.archive.CommitLog;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.lineage.Lineage;
import dev.tidemark.reader.plan.UnarchivedSteps;
import io.trino.spi.TrinoException;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;
import static java.lang.Math.toIntExact;

/**
 * The steps that a table's history tables cover: from its last replacement or, by their {@link Reach}, its last gap, up to a pinned state.
 * The older ones are in the archive, if it has one.
 * <p>
 * A step takes effect no later than one after it, whatever the clocks say. So the times given here never fall, and agree with {@code AS OF}.
 */
final class CoveredSteps
{
    private static final int MAX_HELD_FILES = 256;

    private final Table table;
    private final Optional<Archive> archive;
    // Consecutive, and up to the last. The first may be the archive's last.
    private final List<Step> unarchived;
    private final long lastArchived;
    private final long first;
    private final long last;
    private final List<Long> gaps;
    private final long[] unarchivedTimes;
    // For each file of the log, the least time of the steps after it
    private final long[] laterTimes;
    private final Int2ObjectMap<LogFile> held = new Int2ObjectOpenHashMap<>();

    /**
     * How far back the steps go if no replacement comes first.
     */
    enum Reach
    {
        LAST_GAP,
        /**
         * The steps include gaps, except one during which the columns may have got another meaning.
         */
        ACROSS_GAPS,
    }

    private CoveredSteps(Table table, Optional<Archive> archive, List<Step> own, long last, Reach reach)
    {
        this.table = table;
        this.archive = archive;
        this.last = last;
        this.lastArchived = archive.map(found -> Math.min(found.state().last(), last)).orElse(0L);
        Stream<Long> archivedStarts = archive.stream().map(Archive::state).flatMap(state -> Stream.concat(Stream.of(state.first()), state.origins().stream()));
        Stream<Long> ownStarts = own.stream()
                .filter(step -> step.opening() == Step.Opening.ORIGIN || (archive.isEmpty() && step == own.getFirst()))
                .map(Step::number);
        long origin = Stream.concat(archivedStarts, ownStarts).filter(start -> start <= last).max(Long::compare).orElseThrow();
        List<Long> allGaps = Stream.concat(archive.stream().flatMap(found -> found.state().gaps().stream()), own.stream().filter(Step::isGap).map(Step::number))
                .filter(gap -> origin <= gap && gap < last)
                .toList();
        LongFunction<TableSchema> schemaOf = step -> (isUnarchived(step) ? own.get((int) (step - own.getFirst().number())) : log().step(step)).schema();
        this.first = allGaps.stream()
                .filter(gap -> reach == Reach.LAST_GAP || gap == origin || !areAlike(schemaOf.apply(gap), schemaOf.apply(gap + 1)))
                .mapToLong(gap -> gap + 1)
                .max()
                .orElse(origin);
        this.gaps = allGaps.stream().filter(gap -> gap > first).toList();
        this.unarchived = own.stream().filter(step -> first <= step.number() && step.number() <= last && last > lastArchived).toList();
        this.unarchivedTimes = neverFalling(unarchived.stream().mapToLong(Step::timeMillis).toArray(), Long.MAX_VALUE);
        this.laterTimes = new long[first > lastArchived ? 0 : log().fileOf(lastArchived) + 1];
        for (int index = laterTimes.length - 1; index >= 0; index--) {
            if (index == laterTimes.length - 1) {
                laterTimes[index] = unarchived.isEmpty() ? Long.MAX_VALUE : unarchivedTimes[0];
            }
            else {
                // The last file may go on beyond the pinned state
                long next = index + 2 == laterTimes.length ? logFile(index + 1).times()[0] : CommitLog.leastTime(log().files().get(index + 1));
                laterTimes[index] = Math.min(next, laterTimes[index + 1]);
            }
        }
    }

    /**
     * @param state has a snapshot
     * @param share of the steps of a table without an archive, how many of the newest to take: 1 for all
     */
    static CoveredSteps upTo(TableState state, double share, Reach reach)
    {
        Table table = state.table();
        Snapshot end = state.snapshot().orElseThrow();
        Optional<Seam> seam = Seam.of(table);
        if (seam.isPresent()) {
            Optional<Archive> archive = seam.map(Seam::archive);
            if (ArchiveMark.of(end).isEmpty()) {
                UnarchivedSteps later = UnarchivedSteps.after(seam.get(), Integer.MAX_VALUE, Instant.now());
                OptionalLong number = lastStepOf(later.steps(), state);
                if (number.isPresent()) {
                    List<Step> own = Stream.concat(later.base().stream(), later.steps().stream()).toList();
                    // Commits that another archiver has taken meanwhile look like a gap
                    boolean whole = later.base().isPresent() && later.steps().stream().noneMatch(Step::isGap);
                    return whole || Archive.isCurrent(table, archive)
                            ? new CoveredSteps(table, archive, own, number.orElseThrow(), reach)
                            : upTo(state, share, reach);
                }
            }
            OptionalLong number = seam.get().archive().stepOf(end, state.schema());
            if (number.isPresent()) {
                return new CoveredSteps(table, archive, List.of(), number.orElseThrow(), reach);
            }
            if (!Archive.isCurrent(table, archive)) {
                return upTo(state, share, reach);
            }
        }
        boolean recording = Archive.retention(table, table.schemas().latest()).isPresent();
        List<Erasures.Erasure> erasures = recording || reach == Reach.ACROSS_GAPS ? table.erasures().all() : List.of();
        List<Step> all = UnarchivedSteps.upTo(table, end, erasures, Integer.MAX_VALUE, Instant.now()).steps();
        if (seam.isEmpty() && recording && !Archive.isCurrent(table, Optional.empty())) {
            return upTo(state, share, reach);
        }
        long last = lastStepOf(all, state).orElseThrow(() -> TableState.expired(table, end.id(), null));
        long firstId = all.get(toIntExact(last - 1 - (long) ((last - 1) * share))).snapshot().id();
        List<Step> newest = all.stream().dropWhile(step -> step.snapshot().id() < firstId).toList();
        return new CoveredSteps(table, Optional.empty(), newest, last, reach);
    }

    private static boolean areAlike(TableSchema earlier, TableSchema later)
    {
        return earlier.equals(later) || (earlier.describesSameTable(later) && Lineage.areAlike(earlier, later));
    }

    private static OptionalLong lastStepOf(List<Step> steps, TableState state)
    {
        return steps.stream()
                .filter(step -> !step.isGap() && step.snapshot().isSameCommit(state.snapshot().orElseThrow()) && step.schema().id() <= state.schema().id())
                .mapToLong(Step::number)
                .max();
    }

    Optional<Archive> archive()
    {
        return archive;
    }

    /**
     * The gaps among the steps. Neither the first step nor the last is one.
     */
    List<Long> gaps()
    {
        return gaps;
    }

    long first()
    {
        return first;
    }

    long last()
    {
        return last;
    }

    /**
     * 0 without an archive.
     */
    long lastArchived()
    {
        return lastArchived;
    }

    /**
     * Those of a range that the table's own files have, cut into eras.
     */
    List<List<Step>> unarchivedEras(long from, long to)
    {
        List<List<Step>> eras = new ArrayList<>();
        for (Step step : unarchived) {
            if (from <= step.number() && step.number() <= to) {
                if (eras.isEmpty() || step.opensEra()) {
                    eras.add(new ArrayList<>());
                }
                eras.getLast().add(step);
            }
        }
        return eras;
    }

    /**
     * Whether files that these steps need may be gone for an ordinary reason: the archive has moved on, or the oldest commit has expired.
     */
    boolean isOutdated()
    {
        return !Archive.isCurrent(table, archive) || unarchived.stream().anyMatch(step -> step.rebuilt()
                ? !table.changelogs().exists(step.snapshot().id())
                : !new Timeline(table).isReadable(step.snapshot()));
    }

    Step step(long number)
    {
        return isUnarchived(number) ? unarchived.get(indexOf(number)) : log().step(number);
    }

    /**
     * Whether the rows of the first step are known to have begun with it.
     */
    boolean startsAtOrigin()
    {
        return isUnarchived(first) ? step(first).opening() == Step.Opening.ORIGIN : archive.orElseThrow().state().origins().contains(first);
    }

    long timeOf(long step)
    {
        if (isUnarchived(step)) {
            return unarchivedTimes[indexOf(step)];
        }
        LogFile file = logFile(log().fileOf(step));
        return file.times()[(int) (step - file.firstStep())];
    }

    long snapshotIdOf(long step)
    {
        if (isUnarchived(step)) {
            return step(step).snapshot().id();
        }
        LogFile file = logFile(log().fileOf(step));
        return file.snapshotIds()[(int) (step - file.firstStep())];
    }

    Optional<Authorship> authorOf(long step)
    {
        if (isUnarchived(step)) {
            return step(step).author();
        }
        ArchiveFile file = log().files().get(log().fileOf(step));
        return CommitLog.author(log().rows(file), (int) (step - CommitLog.firstStep(file)));
    }

    /**
     * The last step whose time is not later, or the one before the first.
     */
    long lastAt(long millis)
    {
        long low = first - 1;
        long high = last;
        while (low < high) {
            long middle = (low + high + 1) >>> 1;
            if (timeOf(middle) <= millis) {
                low = middle;
            }
            else {
                high = middle - 1;
            }
        }
        return low;
    }

    /**
     * The least and the greatest of the steps whose snapshot id lies in a range.
     */
    LongSummaryStatistics stepsOfSnapshots(long leastId, long greatestId)
    {
        LongStream archived = IntStream.range(0, laterTimes.length)
                .mapToObj(index -> log().files().get(index))
                .filter(file -> CommitLog.mayHoldSnapshots(file, leastId, greatestId))
                .flatMapToLong(file -> LongStream.range(CommitLog.firstStep(file), CommitLog.firstStep(file) + file.file().rowCount()));
        return LongStream.concat(archived, unarchived.stream().mapToLong(Step::number))
                .filter(step -> first <= step && step <= last && leastId <= snapshotIdOf(step) && snapshotIdOf(step) <= greatestId)
                .summaryStatistics();
    }

    /**
     * Refuses a question about times that all lie before the first step, unless the table did not exist then.
     *
     * @param latestMillis the latest time that the question can mean
     */
    void checkCovers(long latestMillis)
    {
        if (latestMillis < timeOf(first)) {
            refuseEarlier(Instant.ofEpochMilli(latestMillis).toString(), Instant.ofEpochMilli(timeOf(first)).toString());
        }
    }

    /**
     * The same for snapshot ids, of which none is that of a step.
     */
    void checkCoversSnapshots(long greatestId)
    {
        if (greatestId > 0 && greatestId < snapshotIdOf(first)) {
            refuseEarlier("snapshot " + greatestId, "snapshot " + snapshotIdOf(first));
        }
    }

    private void refuseEarlier(String asked, String start)
    {
        if (step(first).isFirstCommit()) {
            return;
        }
        String message = "The filter asks for the history of table %s up to %s, but that starts at %s: %s";
        throw new TrinoException(PAIMON_VERSION_NOT_FOUND, message.formatted(table, asked, start, whyNotEarlier()));
    }

    /**
     * Why the steps start where they do, and the way out.
     */
    String whyNotEarlier()
    {
        if (startsAtOrigin()) {
            return "the table was replaced then. To read the history before that, set the session property as_of to an earlier time";
        }
        if (archive.filter(found -> found.state().first() < first).isPresent()) {
            return "a gap lies before it. To read the history before the gap, set the session property as_of to an earlier time";
        }
        return "earlier commits are not kept. To keep more history, set the table property history_retention, or raise it";
    }

    private boolean isUnarchived(long step)
    {
        return step > lastArchived;
    }

    private int indexOf(long step)
    {
        return (int) (step - unarchived.getFirst().number());
    }

    private CommitLog log()
    {
        return archive.orElseThrow().log();
    }

    private synchronized LogFile logFile(int index)
    {
        LogFile known = held.get(index);
        if (known == null) {
            if (held.size() >= MAX_HELD_FILES) {
                held.clear();
            }
            ArchiveFile file = log().files().get(index);
            long firstStep = CommitLog.firstStep(file);
            long[] times = Arrays.copyOf(log().times(file), (int) Math.min(file.file().rowCount(), lastArchived + 1 - firstStep));
            known = new LogFile(firstStep, neverFalling(times, laterTimes[index]), log().snapshotIds(file));
            held.put(index, known);
        }
        return known;
    }

    private static long[] neverFalling(long[] times, long later)
    {
        for (int index = times.length - 1; index >= 0; index--) {
            times[index] = Math.min(times[index], index + 1 < times.length ? times[index + 1] : later);
        }
        return times;
    }

    private record LogFile(long firstStep, long[] times, long[] snapshotIds) {}
}
