package dev.tidemark.writer.archive;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.tidemark.format.Table;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.ArchiveState;
import dev.tidemark.reader.archive.CommitLog;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.writer.commit.CommitFailures;
import dev.tidemark.writer.commit.MetadataCommits;
import dev.tidemark.writer.file.DataFileWriter;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;

import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static java.lang.Math.toIntExact;

/**
 * Makes the next version of an archive. Each is one snapshot of its folder, on top of exactly the version that the work began from. So of
 * two archivers that race, one commits and the other throws its files away.
 */
record ArchiveCommits(Table table, Clock clock)
{
    /**
     * @return false if another version came first
     */
    boolean add(ArchiveBatch batch, ArchiveChanges rows)
    {
        return commit(batch.archive(), batch.stateAfter(), rows, edit -> {
            List<Page> pages = new ArrayList<>();
            batch.archive().map(Archive::log).filter(_ -> batch.size() > 0).ifPresent(log -> {
                ArchiveFile tail = log.files().getLast();
                if (tail.file().rowCount() < HistoryLimits.current().logFileSteps()) {
                    pages.add(log.rows(tail));
                    edit.remove(List.of(tail));
                }
            });
            pages.add(CommitLog.toRows(batch.steps(), batch::layoutOf));
            writeLog(edit, pages);
        });
    }

    /**
     * Drops all before a step.
     */
    boolean trim(Archive archive, long first)
    {
        return commit(Optional.of(archive), archive.state().startingAt(first), ArchiveChanges.join(List.of()), edit -> {
            for (Period period : Iterables.concat(archive.periods().values())) {
                if (period.end() <= first) {
                    edit.remove(period.files());
                }
                else if (period.start() < first) {
                    BucketVersions.of(edit, period).editor().trim(period, first);
                }
            }
            CommitLog log = archive.log();
            ArchiveFile cut = log.files().get(log.fileOf(first));
            int dropped = toIntExact(first - CommitLog.firstStep(cut));
            edit.remove(log.files().subList(0, log.fileOf(first) + 1));
            writeLog(edit, List.of(log.rows(cut).getRegion(dropped, toIntExact(cut.file().rowCount()) - dropped)));
        });
    }

    boolean restate(Archive archive, ArchiveState state)
    {
        return commit(Optional.of(archive), state, ArchiveChanges.join(List.of()), _ -> {});
    }

    private static void writeLog(ArchiveEdit edit, List<Page> pages)
    {
        try (DataFileWriter writer = edit.newWriter(new ArchiveSchemas(edit.folder()).log().id(), 0)) {
            Runnable endFile = () -> edit.add(writer.finish().stream().map(file -> new ArchiveFile(0, file)).toList());
            int full = HistoryLimits.current().logFileSteps();
            int inFile = 0;
            for (Page page : pages) {
                for (int start = 0; start < page.getPositionCount(); ) {
                    int count = Math.min(full - inFile, page.getPositionCount() - start);
                    writer.write(page.getRegion(start, count));
                    start += count;
                    inFile = (inFile + count) % full;
                    if (inFile == 0) {
                        endFile.run();
                    }
                }
            }
            endFile.run();
        }
    }

    private boolean commit(Optional<Archive> base, ArchiveState state, ArchiveChanges written, Consumer<ArchiveEdit> more)
    {
        ArchiveChanges changes = written;
        boolean mayBeCommitted = false;
        try (ArchiveEdit edit = new ArchiveEdit(table, clock, newSimpleAggregatedMemoryContext())) {
            more.accept(edit);
            changes = ArchiveChanges.join(List.of(written, edit.handOver()));
            // A slow archiver's files may have been taken for orphans, or dropped with the archive
            if (changes.added().stream().allMatch(file -> table.storage().exists(file.path(edit.folder())))) {
                mayBeCommitted = new MetadataCommits(edit.folder(), clock).tryCommit(
                        base.map(Archive::version),
                        Lists.transform(changes.removed(), ArchiveFile::toEntry),
                        Lists.transform(changes.added(), ArchiveFile::toEntry),
                        state.toProperties()).isPresent();
            }
            return mayBeCommitted;
        }
        catch (TrinoException e) {
            mayBeCommitted |= CommitFailures.mayBeCommitted(e);
            throw e;
        }
        finally {
            if (!mayBeCommitted) {
                changes.discard(table);
            }
        }
    }
}
