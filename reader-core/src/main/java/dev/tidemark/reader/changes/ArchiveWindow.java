package dev.tidemark.reader.changes;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveMark;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.history.TableChanges;
import io.trino.spi.Page;
import io.trino.spi.block.Block;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * The changes of some consecutive commits of an archive, in the order of commits.
 * <p>
 * The archive is sorted by key, so a window is read in one pass and then sorted. Whenever it has too many bytes, it gives up the commits that
 * have the later half of them. A commit that is too large on its own is not held at all, and is read as it is visited.
 */
final class ArchiveWindow
{
    private final Archive archive;
    private final long base;
    private final List<Step> commits;
    private HeldChanges held;
    private int size;

    private interface StepVisitor
    {
        boolean visit(long step, RowKind kind, Page page, int position);
    }

    /**
     * A commit's step, and its changes since the commit before.
     */
    record Entry(Step step, Changes.Source changes) {}

    private ArchiveWindow(Archive archive, long base, List<Step> commits)
    {
        this.archive = archive;
        this.base = base;
        this.commits = commits;
        this.held = new HeldChanges(ReadSupport.readableColumns(ReadSupport.checked(archive.table(), commits.getFirst().schema())));
        this.size = commits.size();
    }

    /**
     * The first of some commits, and as many of the others as fit.
     *
     * @param commits of one schema, with no gap or replacement since the base
     */
    static List<Entry> read(Archive archive, long base, List<Step> commits)
    {
        ArchiveWindow window = new ArchiveWindow(archive, base, commits);
        if (!visit(archive, base, commits.getLast(), window::add)) {
            Step first = commits.getFirst();
            return List.of(new Entry(first, visitor -> visit(archive, base, first, (_, kind, page, position) -> visitor.visit(kind, page, position))));
        }
        return window.entries();
    }

    static TableState stateOf(Archive archive, Step step)
    {
        Snapshot snapshot = new ArchiveMark(archive.state().id(), step.number(), ArchiveMark.Source.ARCHIVE).on(step.snapshot());
        return new TableState(archive.table(), ReadSupport.checked(archive.table(), step.schema()), Optional.of(snapshot));
    }

    // False once not even the first commit fits
    private boolean add(long step, RowKind kind, Page page, int position)
    {
        if (step <= commits.get(size - 1).number()) {
            held.add(step, kind, page, position);
        }
        while (held.isFull()) {
            if (size == 1) {
                return false;
            }
            HeldChanges.Sorted sorted = held.sorted();
            size = Math.max(1, (int) commits.stream().filter(commit -> commit.number() < sorted.middleStep()).count());
            held = sorted.copyUpTo(commits.get(size - 1).number());
        }
        return true;
    }

    private List<Entry> entries()
    {
        HeldChanges.Sorted sorted = held.sorted();
        return IntStream.range(0, size)
                .mapToObj(index -> new Entry(
                        commits.get(index),
                        sorted.between(index == 0 ? base : commits.get(index - 1).number(), commits.get(index).number())))
                .toList();
    }

    private static boolean visit(Archive archive, long base, Step last, StepVisitor visitor)
    {
        return new TableChanges(stateOf(archive, last), false).readAfterStep(base, newSimpleAggregatedMemoryContext()).forEachWhile(source -> {
            Block changes = source.getBlock(0);
            Page rows = source.getColumns(IntStream.range(1, source.getChannelCount() - 1).toArray());
            long[] steps = Validity.steps(source.getBlock(source.getChannelCount() - 1));
            return IntStream.range(0, rows.getPositionCount()).allMatch(row -> visitor.visit(steps[row], Changes.kindOf(changes, row), rows, row));
        });
    }
}
