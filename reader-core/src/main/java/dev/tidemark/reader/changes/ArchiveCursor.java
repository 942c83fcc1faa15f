package dev.tidemark.reader.changes;

import com.google.common.collect.Streams;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.SplitReader;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveState;
import dev.tidemark.reader.archive.CommitLog;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.history.TableChanges;
import dev.tidemark.reader.sorted.HistoryLimits;
import io.trino.spi.TrinoException;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Walks the commits of a table's archive. It goes by the numbers of steps, which do not repeat after a rollback as the ids of snapshots do.
 * What an {@code ALTER} did to the rows comes with the next commit.
 */
final class ArchiveCursor
{
    private static final int FIRST_WINDOW = 64;
    // A rollback archives itself as its last step
    private static final Duration ROLLBACK_WAIT = Duration.ofMinutes(1);

    private final Table table;
    private final String archiveId;
    private final boolean asRead;
    private final Deque<ArchiveWindow.Entry> window = new ArrayDeque<>();
    private Seam seam;
    // Empty before the table's first commit
    private Optional<Step> position;
    private long lastCommit;
    private long lastBreak;
    private int windowCommits = FIRST_WINDOW;

    private ArchiveCursor(Seam seam, Optional<Step> position, boolean asRead)
    {
        this.asRead = asRead;
        this.table = seam.archive().table();
        this.archiveId = seam.archive().state().id();
        this.seam = seam;
        this.position = position;
    }

    /**
     * Empty unless the archive has the state, and knows of something that came after it. Refuses at once what {@link #next} would refuse.
     *
     * @param asRead whether the stream wants merged rows of every table
     */
    static Optional<ArchiveCursor> after(Table table, Bookmark bookmark, boolean asRead)
    {
        return withSeam(table, seam -> {
            Archive archive = seam.archive();
            Optional<Step> step = find(archive, bookmark);
            if (step.isEmpty() && !(bookmark.snapshotId() == 0 && startsWithFirstCommit(archive))) {
                return Optional.empty();
            }
            ArchiveCursor cursor = new ArchiveCursor(seam, step, asRead);
            cursor.survey(seam);
            // A consumer that stopped at the archive's end still has to find its way out
            boolean useful = !cursor.comingCommits().isEmpty() || seam.bridge().isPresent() || bookmark.mark().isPresent();
            return Optional.of(cursor).filter(_ -> useful);
        });
    }

    /**
     * Looks something up in the table's archive, if it has one. It does so again if the archive is rewritten meanwhile.
     */
    static <T> Optional<T> withSeam(Table table, Function<Seam, Optional<T>> search)
    {
        while (true) {
            Optional<Seam> seam = Seam.of(table);
            try {
                return seam.flatMap(search);
            }
            catch (TrinoException e) {
                if (!Storage.isMissingFile(e) || Archive.isCurrent(table, seam.map(Seam::archive))) {
                    throw e;
                }
            }
        }
    }

    static boolean startsWithFirstCommit(Archive archive)
    {
        return archive.log().step(archive.state().first()).isFirstCommit();
    }

    /**
     * Empty while a rollback is about to be archived.
     */
    Optional<Changes> next(SplitReader reader)
    {
        Optional<Step> before = position;
        Optional<ArchiveWindow.Entry> entry = peek();
        if (entry.isEmpty()) {
            return Optional.empty();
        }
        TableState state = take();
        Changes changes = Changes.ofArchived(state, entry.get().step(), reader, entry.get().changes());
        // The archive does not say whether an overwrite left rows hidden, but the compaction that shows them has changes
        if (asRead && mayAwaitCompaction(entry.get().step()) && peek().filter(next -> !next.changes().forEach((_, _, _) -> false)).isPresent()) {
            TableState first = before.map(step -> ArchiveWindow.stateOf(seam.archive(), step))
                    .orElseGet(() -> new TableState(table, state.schema(), Optional.empty()));
            return Optional.of(changes.through(first, take()));
        }
        return Optional.of(changes);
    }

    private Optional<ArchiveWindow.Entry> peek()
    {
        if (window.isEmpty()) {
            window.addAll(withSeam(table, current -> Optional.of(readWindow(current))).orElseThrow(() -> TableChanges.passedBy(table)));
        }
        return Optional.ofNullable(window.peek());
    }

    private TableState take()
    {
        Step step = window.remove().step();
        position = Optional.of(step);
        return ArchiveWindow.stateOf(seam.archive(), step);
    }

    // Such an overwrite and its compaction are one difference while the table keeps them, and so have to be here
    private boolean mayAwaitCompaction(Step step)
    {
        if (step.event() != Step.Event.COMMIT || step.snapshot().commitKind() != CommitKind.OVERWRITE || !step.schema().hidesLevelZero() || isAtEnd()) {
            return false;
        }
        Step next = withSeam(table, current -> Optional.of(current.archive().log().step(step.number() + 1))).orElseThrow(() -> TableChanges.passedBy(table));
        return next.event() == Step.Event.COMMIT && next.snapshot().commitKind() == CommitKind.COMPACT && !next.opensEra()
                && Changes.isSoonAfter(step.snapshot(), next.snapshot().time());
    }

    Optional<Snapshot> reached()
    {
        return position.flatMap(step -> ArchiveWindow.stateOf(seam.archive(), step).snapshot());
    }

    Bookmark bookmark()
    {
        return reached().map(commit -> Bookmark.at(commit, true)).orElse(Bookmark.EMPTY_TABLE);
    }

    /**
     * The table's own snapshot of the commit that was reached, if it is kept and the snapshots after it are all that readers have seen since.
     */
    Optional<Snapshot> keptCommit()
    {
        return position.filter(_ -> !hasBreakAhead()).map(Step::snapshot).flatMap(commit -> table.snapshots().find(commit.id()).filter(commit::isSameCommit));
    }

    /**
     * Whether a rollback or a gap is still to come.
     */
    boolean hasBreakAhead()
    {
        return lastBreak > number();
    }

    boolean isAtEnd()
    {
        return number() >= lastCommit;
    }

    private long number()
    {
        return position.map(Step::number).orElse(0L);
    }

    private List<ArchiveWindow.Entry> readWindow(Seam current)
    {
        survey(current);
        List<Step> commits = comingCommits();
        if (commits.isEmpty()) {
            if (seam.bridge().isEmpty() && keptCommit().isEmpty()) {
                throw new Timeline(table).noSuchSnapshot(seam.last().snapshot().id());
            }
            return List.of();
        }
        List<ArchiveWindow.Entry> entries = ArchiveWindow.read(seam.archive(), number(), commits);
        windowCommits = entries.size() < commits.size() ? 2 * entries.size() : Math.max(windowCommits, 8 * entries.size());
        return entries;
    }

    private void survey(Seam current)
    {
        ArchiveState state = current.archive().state();
        CommitLog log = current.archive().log();
        if (!state.id().equals(archiveId) || (number() < state.first() && !startsWithFirstCommit(current.archive()))) {
            throw TableChanges.passedBy(table);
        }
        seam = current;
        lastCommit = state.last();
        while (lastCommit > Math.max(number(), state.first()) && log.step(lastCommit).event() == Step.Event.ALTER) {
            lastCommit--;
        }
        // A rollback always opens an era
        Stream<Long> rollbacks = state.eras().tailSet(number(), false).stream().filter(era -> log.step(era).event() == Step.Event.ROLLBACK);
        lastBreak = Streams.concat(rollbacks, state.gaps().stream(), current.bridge().map(Step::number).stream()).max(Long::compare).orElse(0L);
    }

    // The commits of the next window. They share a schema, since the rows of a window are compared in the columns of its last.
    private List<Step> comingCommits()
    {
        long last = Math.min(seam.archive().state().last(), number() + HistoryLimits.DEFAULT.logFileSteps());
        List<Step> commits = new ArrayList<>();
        for (Step step : seam.archive().log().steps(number() + 1, last)) {
            boolean blocks = step.isGap() || (step.opening() == Step.Opening.ORIGIN && !step.isFirstCommit());
            if (!commits.isEmpty() && (blocks || commits.size() >= windowCommits || !step.schema().equals(commits.getFirst().schema()))) {
                break;
            }
            if (blocks) {
                throw blockedBy(step);
            }
            if (step.event() != Step.Event.ALTER) {
                checkComparable(step);
                commits.add(step);
            }
        }
        Optional<Step> bridge = seam.bridge().filter(step -> step.isGap() || step.time().plus(ROLLBACK_WAIT).isBefore(Instant.now()));
        if (commits.isEmpty() && bridge.isPresent()) {
            throw blockedBy(bridge.get());
        }
        return commits;
    }

    private void checkComparable(Step step)
    {
        if (!asRead && new Feed(step.schema(), false).isRawInput()) {
            throw unsupported(
                    "Snapshot %s of table %s has expired. With 'changelog-producer' = 'input' its changes are the records as they were written, "
                            + "and the history archive has only the rows that they were merged into. Read those from \"%s$changes\"",
                    step.snapshot().id(),
                    table,
                    table.name().table());
        }
    }

    private TrinoException blockedBy(Step step)
    {
        boolean archived = step.number() <= seam.archive().state().last();
        String reason;
        if (step.isGap()) {
            String end = step.number() < seam.archive().state().last() ? " until " + seam.archive().log().step(step.number() + 1).time() : "";
            reason = "its history has a gap from %s%s, since commits expired or were rolled back before they were archived. Start again after the gap"
                    .formatted(step.time(), end);
        }
        else if (archived) {
            reason = "it was replaced at %s. Start again from that instant".formatted(step.time());
        }
        else {
            reason = "its rollback at %s is not archived yet. Run ALTER TABLE ... EXECUTE archive_history and start again".formatted(step.time());
        }
        String message = "Cannot follow table %s beyond snapshot %s: %s, or from its full state";
        return new TrinoException(PAIMON_VERSION_NOT_FOUND, message.formatted(table, bookmark().snapshotId(), reason));
    }

    // Without a mark, any step of the commit has the right rows. The last skips what a rollback to it has erased, as the table's own changes do.
    private static Optional<Step> find(Archive archive, Bookmark bookmark)
    {
        if (bookmark.mark().isPresent()) {
            return bookmark.mark()
                    .filter(mark -> mark.archiveId().equals(archive.state().id()) && mark.step() >= archive.state().first())
                    .map(mark -> archive.log().step(mark.step()));
        }
        return archive.log().stepsOf(bookmark.snapshotId()).reversed().stream()
                .filter(step -> bookmark.isAt(step.snapshot()) && step.event() != Step.Event.ALTER && step.number() >= archive.state().first())
                .findFirst();
    }
}
