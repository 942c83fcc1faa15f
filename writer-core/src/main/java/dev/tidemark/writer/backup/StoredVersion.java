package dev.tidemark.writer.backup;

import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Snapshots;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.NeededFile;
import dev.tidemark.writer.upkeep.NeededFiles;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A snapshot, tag or changelog record.
 *
 * @param file its path below the branch
 * @param mayLackChangelog whether its changelog files may be gone though nothing is wrong
 */
record StoredVersion(Table branch, Section section, String file, Snapshot commit, boolean mayLackChangelog)
{
    private static final int WAITS_IF_DUE = 6;

    record Need(StoredVersion version, NeededFile file) {}

    /**
     * The files of some versions of one branch. A file comes with the first version that needs it, and may come again with a later one.
     */
    static Stream<Need> needs(List<StoredVersion> versions, NeededFiles walker)
    {
        return ConcurrentReads.map(IntStream.range(0, versions.size()).boxed(), index -> {
            StoredVersion version = versions.get(index);
            Optional<Snapshot> previous = Optional.of(index - 1).filter(before -> before >= 0).map(versions::get)
                    .filter(neighbour -> (neighbour.section == Section.RECORDS) == (version.section == Section.RECORDS))
                    .map(StoredVersion::commit);
            return Lists.transform(version.files(walker, previous), file -> new Need(version, file));
        }).flatMap(List::stream);
    }

    List<NeededFile> files(NeededFiles walker, Optional<Snapshot> other)
    {
        List<NeededFile> rows = section == Section.RECORDS ? walker.appended(other, commit) : walker.state(other, commit);
        return section == Section.TAGS ? rows : Stream.concat(rows.stream(), walker.changelog(commit, !mayLackChangelog).stream()).toList();
    }

    boolean exists()
    {
        Optional<Snapshot> now = section == Section.TAGS ? branch.tags().find(Section.nameOf(file)).map(Tag::snapshot) : series().find(commit.id());
        return now.filter(commit::isSameCommit).isPresent();
    }

    /**
     * Whether the version is gone, or goes soon. Paimon's expiry deletes the files of many snapshots before the first of the snapshots
     * themselves, so this waits for as long as the earliest one keeps moving, and longer for a snapshot that is due to expire.
     */
    boolean isLeaving(Run run)
    {
        if (section == Section.TAGS || (section == Section.SNAPSHOTS && !series().exists(commit.id() + 1))) {
            return !exists();
        }
        int waits = isDue(run.clock()) ? WAITS_IF_DUE : 1;
        while (waits > 0) {
            Optional<Long> earliest = series().ids().stream().findFirst();
            if (run.await(() -> !exists())) {
                return true;
            }
            if (series().ids().stream().findFirst().equals(earliest)) {
                waits--;
            }
        }
        return false;
    }

    private boolean isDue(Clock clock)
    {
        try {
            return section == Section.SNAPSHOTS && new Expiry(branch, clock).isDue(commit.id());
        }
        catch (TrinoException _) {
            // No expiry runs on a table whose latest schema or snapshot cannot be read
            return false;
        }
    }

    private Snapshots series()
    {
        return section == Section.RECORDS ? branch.changelogs() : branch.snapshots();
    }
}
