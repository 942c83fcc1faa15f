package dev.tidemark.reader.history;

import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.PageStream;
import dev.tidemark.reader.ReadStatistics;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.archive.ArchiveFile;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Validity;
import dev.tidemark.reader.keys.KeyMatcher;
import dev.tidemark.reader.keys.Keys;
import dev.tidemark.reader.scan.ArchivedRows;
import dev.tidemark.reader.sorted.FileRows;
import dev.tidemark.reader.sorted.HistoryLimits;
import dev.tidemark.reader.sorted.KeyChunk;
import dev.tidemark.reader.sorted.KeyChunks;
import dev.tidemark.reader.sorted.SortedRows;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.Objects.requireNonNull;

/**
 * Merges the periods and the stretches of some buckets by key and step, and hands each key's changes to an output. If the plan proves to be
 * outdated, it goes on from the next key under a new one.
 */
final class KeyHistoryPages
        implements PageStream
{
    private final Table table;
    private final TableSchema schema;
    private final HistoryRead read;
    private final Predicate<BucketId> scope;
    private final TupleDomain<Integer> keyFilter;
    private final Output output;
    private final AggregatedMemoryContext memory;
    private final List<Field> key;
    private final RowShape shape;
    private final Deque<SourcePage> ready = new ArrayDeque<>();
    // The changes of the current key wait for its end, so that a new plan does not repeat them
    private final List<Change> waiting = new ArrayList<>();
    private @Nullable Pass pass;
    private @Nullable Keys lastFinished;
    private int lastFinishedRow;
    private boolean keyIsPartlyOut;
    private boolean finished;
    private long bytesRead;

    interface Output
    {
        /**
         * Whether rows that hold throughout the range are of no interest.
         */
        boolean wantsOnlyChanges();

        /**
         * @see VersionSweep.Listener#changed
         */
        void add(HistoryPlan plan, long step, VersionSweep.@Nullable Held before, VersionSweep.@Nullable Held after);

        boolean isFull();

        SourcePage flush();
    }

    private record Change(long step, VersionSweep.@Nullable Held before, VersionSweep.@Nullable Held after) {}

    KeyHistoryPages(
            TableState state,
            HistoryRead read,
            Predicate<BucketId> scope,
            TupleDomain<Integer> keyFilter,
            Output output,
            AggregatedMemoryContext memory)
    {
        this.table = state.table();
        this.schema = state.schema();
        this.read = read;
        this.scope = scope;
        this.keyFilter = keyFilter;
        this.output = output;
        this.memory = memory;
        this.key = schema.trimmedKey();
        this.shape = new RowShape(schema);
    }

    @Override
    public @Nullable SourcePage nextPage()
    {
        if (ready.isEmpty() && !finished) {
            HistoryPlan plan = pass == null ? read.plan() : pass.plan;
            try {
                pass = pass == null ? new Pass(plan) : pass;
                finished = !pass.sweepChunk();
            }
            catch (TrinoException e) {
                if (keyIsPartlyOut) {
                    throw e;
                }
                read.replan(plan, e);
                close();
                waiting.clear();
            }
            ready.add(output.flush());
        }
        return ready.poll();
    }

    @Override
    public ReadStatistics statistics()
    {
        return new ReadStatistics(bytesRead + (pass == null ? 0 : pass.chunks.bytesRead()), 0, 0, 0);
    }

    @Override
    public void close()
    {
        if (pass != null) {
            bytesRead = statistics().bytesRead();
            pass.chunks.close();
            pass = null;
        }
    }

    /**
     * @param end where its open versions end
     */
    private record Source(SortedRows rows, int lane, long end) {}

    private final class Pass
    {
        private final HistoryPlan plan;
        private final List<Source> sources = new ArrayList<>();
        private final KeyChunks chunks;
        private final VersionSweep sweep = new VersionSweep(shape, (step, before, after) -> waiting.add(new Change(step, before, after)));
        private final List<Type> keyTypes = ArchivedRows.sortTypes(key).subList(0, key.size());
        // The keys of the last chunk, and the row among them that was swept last
        private @Nullable Keys previousKeys;
        private int previousRow;
        private boolean resuming = lastFinished != null;

        Pass(HistoryPlan plan)
        {
            this.plan = plan;
            List<BucketId> buckets = plan.buckets().stream().filter(scope).toList();
            long heldBytes = HistoryLimits.current().heldBytes();
            long budget = heldBytes / Math.max(1, buckets.stream().mapToInt(bucket -> plan.erasOf(bucket).size()).sum());
            for (int lane = 0; lane < buckets.size(); lane++) {
                List<HistoryPlan.Era> eras = plan.erasOf(buckets.get(lane));
                for (Period period : plan.periodsOf(buckets.get(lane))) {
                    addPeriod(period, lane, !eras.isEmpty() && period.end() > plan.steps().lastArchived());
                }
                for (HistoryPlan.Era era : eras) {
                    SortedRows rows = new MergedVersions(table, era.schema(), era.stretch(), era.baseRows(), keyFilter, shape.columns(), budget, memory);
                    sources.add(new Source(rows, lane, era.end()));
                }
            }
            chunks = new KeyChunks(ArchivedRows.sortTypes(key), sources.stream().map(Source::rows).toList(), heldBytes, memory);
        }

        private void addPeriod(Period period, int lane, boolean goesOnUnarchived)
        {
            Table folder = plan.steps().archive().orElseThrow().folder();
            KeyMatcher keys = new KeyMatcher(schema, keyFilter, key);
            boolean repeatedByNext = period.continued() && period.end() <= Math.min(plan.last(), plan.steps().lastArchived());
            long end = period.continued() ? Validity.OPEN : period.end();
            long newestRun = period.files().stream().mapToLong(ArchiveFile::run).max().orElse(0);
            long oldestRun = period.files().stream().mapToLong(ArchiveFile::run).min().orElse(0);
            for (ArchiveFile file : period.files()) {
                boolean openMayEnd = file.run() < newestRun || goesOnUnarchived || end <= plan.last();
                if (output.wantsOnlyChanges() && file.run() <= plan.base() && !openMayEnd) {
                    continue;
                }
                boolean oldest = file.run() == oldestRun;
                FileRows rows = ArchivedRows.versions(folder, key, shape.columns(), file, memory).matching(keys);
                rows.where((batch, positions, count) -> {
                    long[] from = Validity.steps(batch.column(key.size()));
                    long[] to = Validity.steps(batch.column(key.size() + 1));
                    int kept = 0;
                    for (int i = 0; i < count; i++) {
                        int row = positions[i];
                        boolean open = to[row] == Validity.OPEN;
                        // In a later run, a version that ended early still has to end the open one before it
                        boolean inRange = from[row] <= plan.last() && (to[row] > plan.base() || !oldest);
                        boolean unchanged = from[row] <= plan.base() && to[row] > plan.last() && !(open && openMayEnd);
                        positions[kept] = row;
                        kept += inRange && !(open && repeatedByNext) && !(unchanged && output.wantsOnlyChanges()) ? 1 : 0;
                    }
                    return kept;
                });
                sources.add(new Source(rows, lane, end));
            }
        }

        boolean sweepChunk()
        {
            KeyChunk chunk = chunks.next();
            if (chunk == null) {
                endKey();
                return false;
            }
            Keys keys = Keys.of(keyTypes, channel -> chunk.column(channel, keyTypes.get(channel)));
            long[] from = Validity.steps(chunk.column(key.size(), BIGINT));
            long[] to = Validity.steps(chunk.column(key.size() + 1, BIGINT));
            int[] channels = IntStream.range(0, shape.columns().size()).map(column -> key.size() + 2 + column).toArray();
            Page[] values = chunk.pieces().stream().map(piece -> piece.rows().getColumns(channels)).toArray(Page[]::new);
            boolean oneKey = previousKeys != null;
            for (int index = 0; index < chunk.size(); index++) {
                int row = chunk.rowAt(index);
                if (resuming && keys.compare(row, requireNonNull(lastFinished), lastFinishedRow) <= 0) {
                    continue;
                }
                resuming = false;
                boolean startsKey = previousKeys != null && keys.compare(row, previousKeys, previousRow) != 0;
                if (startsKey) {
                    endKey();
                    oneKey = false;
                }
                previousKeys = keys;
                previousRow = row;
                Source source = sources.get(chunk.sourceOf(row));
                long end = Math.min(to[row], source.end());
                boolean holdsThroughout = output.wantsOnlyChanges() && from[row] <= plan.base() && end > plan.last();
                if (holdsThroughout && startsKey && index + 1 < chunk.size() && keys.compare(row, keys, chunk.rowAt(index + 1)) != 0) {
                    continue;
                }
                sweep.add(new VersionSweep.Held(
                        values[chunk.pieceOf(row)], chunk.positionInPiece(row), source.lane(), from[row], end > plan.last() ? Validity.OPEN : end));
            }
            if (oneKey) {
                // A key with more versions than a chunk holds cannot wait
                release();
            }
            return true;
        }

        private void endKey()
        {
            sweep.endKey();
            release();
            keyIsPartlyOut = false;
            lastFinished = previousKeys;
            lastFinishedRow = previousRow;
        }

        private void release()
        {
            keyIsPartlyOut |= !waiting.isEmpty();
            for (Change change : waiting) {
                output.add(plan, change.step(), change.before(), change.after());
                if (output.isFull()) {
                    ready.add(output.flush());
                }
            }
            waiting.clear();
        }
    }
}
