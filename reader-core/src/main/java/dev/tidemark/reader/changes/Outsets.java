package dev.tidemark.reader.changes;

import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.archive.ArchiveMark;
import dev.tidemark.reader.archive.Step;
import io.trino.spi.TrinoException;

import java.time.Instant;
import java.util.Optional;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_VERSION_NOT_FOUND;

/**
 * Finds where a {@link ChangeStream} begins, both among the table's commits and in its archive.
 *
 * @param hasHistory whether the table has an archive, or is going to
 * @param asRead see {@link Following}
 */
record Outsets(Table table, Timeline timeline, Optional<Snapshot> latest, boolean hasHistory, boolean asRead)
{
    /**
     * @param next the id of the first commit
     * @param bookmark the state before it, if the archive could go on from there
     * @param inArchive whether the table's own commit with that id, if there is one, may be another
     */
    record Outset(long next, Optional<Bookmark> bookmark, boolean inArchive) {}

    Outset of(Start start)
    {
        return switch (start) {
            case Start.Latest _ -> after(latest);
            case Start.Full _ -> afterState(latest);
            case Start.AtSnapshot(long id) -> at(id);
            case Start.AfterTag(String name) -> after(Optional.of(table.tags().find(name).orElseThrow(() -> timeline.noSuchTag(name)).snapshot()));
            case Start.AfterInstant(Instant instant) -> after(commitAt(instant));
        };
    }

    /**
     * The commit whose full state a consumer began with and never acknowledged, if the table still has it.
     */
    Optional<Snapshot> unfinishedState(String consumer)
    {
        return table.consumers().bookmark(Consumers.baseOf(consumer), Bookmark::fromJson)
                .flatMap(saved -> table.snapshots().find(saved.snapshotId()).filter(saved::isAt));
    }

    Outset resume(String consumer, long next)
    {
        Optional<Bookmark> saved = table.consumers().bookmark(consumer, Bookmark::fromJson);
        if (saved.isPresent()) {
            return new Outset(next, saved, saved.get().asRead() && saved.get().mark().isPresent());
        }
        if (!hasHistory || next == 1) {
            return new Outset(next, Optional.of(Bookmark.EMPTY_TABLE).filter(_ -> next == 1), false);
        }
        // This consumer knows only an id, which a rollback may have given to another commit than the one that it read
        Optional<Snapshot> own = timeline.commit(next - 1);
        Optional<Snapshot> read = own.isPresent() ? own.filter(_ -> table.erasures().all().isEmpty()) : archived(next - 1);
        return new Outset(next, read.filter(this::meetsReaders).map(commit -> Bookmark.at(commit, false)), false);
    }

    Outset afterState(Optional<Snapshot> state)
    {
        return new Outset(after(state).next(), after(state).bookmark().filter(_ -> state.map(this::meetsReaders).orElse(true)), false);
    }

    private Outset after(Optional<Snapshot> commit)
    {
        boolean inArchive = commit
                .filter(found -> ArchiveMark.of(found).isPresent() && timeline.commitOrTag(found.id()).filter(found::isSameCommit).isEmpty())
                .isPresent();
        Bookmark bookmark = commit.map(found -> Bookmark.at(found, false)).orElse(Bookmark.EMPTY_TABLE);
        return new Outset(bookmark.snapshotId() + 1, Optional.of(bookmark), inArchive);
    }

    private Outset at(long id)
    {
        if (id == after(latest).next()) {
            return after(latest);
        }
        Optional<Snapshot> own = timeline.commit(id);
        Snapshot commit = own.or(() -> archived(id)).orElseThrow(() -> timeline.noSuchSnapshot(id));
        Optional<Bookmark> before = id == 1
                ? Optional.of(Bookmark.EMPTY_TABLE)
                : own.flatMap(_ -> timeline.commit(id - 1)).or(() -> archivedBefore(commit)).map(previous -> Bookmark.at(previous, false));
        if (commit.commitKind() == CommitKind.COMPACT && feedOf(commit).lags()) {
            if (own.isEmpty()) {
                String message = "Snapshot %s of table %s is a compaction whose changelog has expired. The history archive has those changes under the "
                        + "commits that wrote them. Start from one of those, from snapshot %s, or from an instant";
                throw new TrinoException(PAIMON_VERSION_NOT_FOUND, message.formatted(id, table, id + 1));
            }
            return new Outset(id, Optional.empty(), false);
        }
        if (own.isEmpty() && before.isEmpty()) {
            String message = "The changes of snapshot %s of table %s are not known: its history begins there, or a gap lies before it. Start from snapshot %s";
            throw new TrinoException(PAIMON_VERSION_NOT_FOUND, message.formatted(id, table, id + 1));
        }
        return new Outset(id, before, own.isEmpty());
    }

    private Optional<Snapshot> commitAt(Instant instant)
    {
        Optional<Boolean> covered = ArchiveCursor.withSeam(table, seam -> seam.archive().log().stepAt(instant).map(_ -> true)
                .or(() -> Optional.of(false).filter(_ -> ArchiveCursor.startsWithFirstCommit(seam.archive()))));
        if (covered.isEmpty()) {
            return timeline.commitAt(instant);
        }
        return covered.get() ? TableState.resolve(table, new Version.AtInstant(instant)).snapshot() : Optional.empty();
    }

    // Refuses an id that is unknown, or that several expired commits have had
    private Optional<Snapshot> archived(long id)
    {
        boolean known = ArchiveCursor.withSeam(table, seam -> seam.archive().log().stepsOf(id).stream().findAny()).isPresent();
        return known ? TableState.resolve(table, new Version.AtSnapshot(id)).snapshot() : Optional.empty();
    }

    private Optional<Snapshot> archivedBefore(Snapshot commit)
    {
        return ArchiveCursor.withSeam(table, seam -> seam.archive().log().stepsOf(commit.id()).stream()
                .filter(step -> step.event() == Step.Event.COMMIT && step.snapshot().isSameCommit(commit) && step.number() > seam.archive().state().first())
                .findFirst()
                .map(step -> seam.archive().log().step(step.number() - 1))
                .filter(step -> !step.isGap())
                .flatMap(step -> ArchiveWindow.stateOf(seam.archive(), step).snapshot()));
    }

    private boolean meetsReaders(Snapshot commit)
    {
        Feed feed = feedOf(commit);
        boolean kept = ArchiveMark.of(commit).isEmpty() && table.snapshots().exists(commit.id());
        return feed.isInStep() || (hasHistory && kept && feed.meetsReadersAt(table, commit));
    }

    // A fast-forward deletes the schemas of commits that the archive keeps
    private Feed feedOf(Snapshot commit)
    {
        return ArchiveMark.of(commit)
                .flatMap(mark -> ArchiveCursor.withSeam(table, seam -> Optional.of(new Feed(seam.archive().log().step(mark.step()).schema(), asRead))))
                .orElseGet(() -> new Feed(table.schemas().get(commit.schemaId()), asRead));
    }
}
