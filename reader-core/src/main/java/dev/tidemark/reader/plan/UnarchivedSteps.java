package dev.tidemark.reader.plan;

import com.google.common.collect.Comparators;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.io.ConcurrentReads;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Erasures.Erasure;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.RebuildRules;
import dev.tidemark.reader.SchemasInForce;
import dev.tidemark.reader.Seam;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Timeline;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.archive.Step.Event;
import dev.tidemark.reader.archive.Step.Opening;
import dev.tidemark.reader.lineage.Lineage;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static java.util.Comparator.comparing;

/**
 * Lists the steps that only the table's own files have: those after its archive or, if it has none, those from the oldest state that can be read
 * without a gap. They are numbered as the archive will number them. For use by one thread.
 */
@Internal
public final class UnarchivedSteps
{
    private final Table table;
    private final Timeline timeline;
    private final Lineage lineage;
    private final Rebuilds rebuilds;
    private final boolean followsArchive;
    private final List<Erasure> unrecorded;
    private final Deque<Erasure> erasures = new ArrayDeque<>();
    private final Set<Long> passedErasures = new HashSet<>();
    private final List<Step> steps = new ArrayList<>();
    private Optional<Step> base = Optional.empty();
    private @Nullable Step previous;
    // Whether the state of the previous step can be read, so that the next can be told as a difference
    private boolean comparable;
    private long knownUntil;

    private UnarchivedSteps(Table table, boolean followsArchive, List<Erasure> unrecorded)
    {
        this.table = table;
        this.timeline = new Timeline(table);
        this.lineage = new Lineage(table);
        this.rebuilds = new Rebuilds(table, timeline, TupleDomain.all());
        this.followsArchive = followsArchive;
        this.unrecorded = unrecorded;
        // A rollback notes its span twice, the second time with its true end, and the span of a later rollback can enclose it
        for (Erasure erasure : unrecorded.stream().sorted(comparing(Erasure::from)).toList()) {
            boolean overlaps = !erasures.isEmpty() && !erasures.getLast().until().isBefore(erasure.from());
            Erasure earlier = overlaps ? erasures.removeLast() : erasure;
            erasures.add(new Erasure(earlier.from(), Comparators.max(earlier.until(), erasure.until())));
        }
    }

    /**
     * @param limit about the most steps to list
     * @param now read before any snapshot
     */
    public static UnarchivedSteps after(Seam seam, int limit, Instant now)
    {
        Table table = seam.archive().table();
        UnarchivedSteps steps = new UnarchivedSteps(table, true, seam.unrecordedErasures());
        if (seam.archive().state().rollback().isPresent()) {
            table.erasures().all().forEach(erasure -> steps.passedErasures.add(erasure.from().toEpochMilli()));
        }
        steps.start(seam);
        Optional<Snapshot> latest = table.snapshots().latest();
        Stream<Long> ids = LongStream.rangeClosed(seam.nextId(), latest.map(Snapshot::id).orElse(0L)).boxed();
        steps.walk(ConcurrentReads.map(ids, steps::find).iterator(), latest, limit, now);
        return steps;
    }

    /**
     * The steps of a table without an archive.
     *
     * @param erasures the rolled back spans that are to be gaps
     */
    public static UnarchivedSteps upTo(Table table, Snapshot end, List<Erasure> erasures, int limit, Instant now)
    {
        UnarchivedSteps steps = new UnarchivedSteps(table, false, erasures);
        List<Optional<Commit>> commits = ConcurrentReads.map(LongStream.iterate(end.id(), id -> id > 0, id -> id - 1).boxed(), steps::find)
                .takeWhile(commit -> commit.isPresent()
                        && (commit.get().kept() || RebuildRules.obstacle(table.schemas().get(commit.get().snapshot().schemaId())).isEmpty()))
                .toList();
        if (commits.isEmpty() || !commits.getFirst().orElseThrow().snapshot().isSameCommit(end)) {
            throw TableState.expired(table, end.id(), null);
        }
        steps.walk((limit < commits.size() ? steps.fromLastHole(commits.reversed()) : commits.reversed()).iterator(), Optional.of(end), limit, now);
        return steps;
    }

    /**
     * The archive's last step with the table's own snapshot, if the first of {@link #steps()} can be told as a difference from it.
     */
    public Optional<Step> base()
    {
        return base;
    }

    /**
     * The last is never a gap.
     */
    public List<Step> steps()
    {
        return Collections.unmodifiableList(steps);
    }

    /**
     * The last millisecond at which the last step is known to have been in force.
     */
    public long knownUntil()
    {
        return knownUntil;
    }

    /**
     * The starts of the rolled back spans that these steps account for.
     */
    public Set<Long> erasures()
    {
        return Set.copyOf(passedErasures);
    }

    // Walking finds the commits that cannot be rebuilt too, but may stop at its limit before it has met them
    private List<Optional<Commit>> fromLastHole(List<Optional<Commit>> commits)
    {
        Rebuilds trial = new Rebuilds(table, timeline, TupleDomain.all());
        int first = 0;
        for (int index = 0; index < commits.size(); index++) {
            first = isReadable(trial, stepOf(commits.get(index).orElseThrow())) ? first : index + 1;
        }
        return commits.subList(first, commits.size());
    }

    private Step stepOf(Commit commit)
    {
        Snapshot snapshot = commit.snapshot();
        return new Step(0, Event.COMMIT, snapshot.timeMillis(), snapshot, table.schemas().get(snapshot.schemaId()), Opening.NONE, !commit.kept());
    }

    private void start(Seam seam)
    {
        Step last = seam.last();
        previous = last;
        if (seam.bridge().isPresent()) {
            add(seam.bridge().get());
            return;
        }
        find(last.snapshot().id()).ifPresent(own -> {
            previous = new Step(last.number(), last.event(), last.timeMillis(), own.snapshot(), last.schema(), last.opening(), !own.kept());
            base = Optional.of(previous).filter(step -> isReadable(rebuilds, step));
            comparable = base.isPresent();
        });
    }

    private void walk(Iterator<Optional<Commit>> commits, Optional<Snapshot> latest, int limit, Instant now)
    {
        while (commits.hasNext()) {
            Optional<Commit> commit = commits.next();
            if (commit.isEmpty()) {
                addUnknown(previous == null ? 0 : previous.timeMillis() + 1);
                continue;
            }
            Snapshot snapshot = commit.get().snapshot();
            addAlters(Optional.of(snapshot));
            passErasures(snapshot.timeMillis());
            if (steps.size() >= limit && !steps.getLast().isGap()) {
                knownUntil = snapshot.timeMillis() - 1;
                return;
            }
            add(stepOf(commit.get()));
        }
        addAlters(Optional.empty());
        passErasures(Long.MAX_VALUE);
        knownUntil = now.toEpochMilli();
        if (previous != null && previous.isGap() && latest.isPresent()) {
            TableSchema schema = lineage.schemaFor(latest.get(), table.schemas().latestFor(latest));
            add(new Step(0, Event.RESUME, Math.max(knownUntil, previous.timeMillis()), latest.get(), schema, Opening.NONE, false));
        }
        if (!steps.isEmpty() && steps.getLast().isGap()) {
            steps.removeLast();
        }
    }

    private void addAlters(Optional<Snapshot> next)
    {
        Step step = previous;
        if (step != null && !step.isGap()) {
            for (TableSchema schema : new SchemasInForce(table, lineage).after(step.snapshot(), step.schema().id(), next)) {
                passErasures(schema.timeMillis());
                Snapshot altered = step.snapshot().withProperties(table.schemas().propertiesOf(schema.id()));
                add(new Step(0, Event.ALTER, Math.max(schema.timeMillis(), step.timeMillis()), altered, schema, Opening.NONE, step.rebuilt()));
            }
        }
    }

    // Before and after such a span the table was in one state, that of the rollback's target
    private void passErasures(long millis)
    {
        while (!erasures.isEmpty() && erasures.getFirst().until().toEpochMilli() <= millis) {
            Erasure erasure = erasures.removeFirst();
            unrecorded.stream().map(Erasure::from).filter(from -> !from.isAfter(erasure.until())).forEach(from -> passedErasures.add(from.toEpochMilli()));
            Step step = previous;
            if (step != null && !step.isGap() && comparable) {
                steps.add(step.gapFrom(erasure.from().toEpochMilli()));
                previous = new Step(
                        step.number() + 2, Event.RESUME, erasure.until().toEpochMilli(), step.snapshot(), step.schema(), Opening.NONE, step.rebuilt());
                steps.add(previous);
            }
        }
    }

    private void add(Step step)
    {
        if (step.isGap() || !isReadable(rebuilds, step)) {
            addUnknown(step.timeMillis());
            return;
        }
        previous = step.at(previous == null ? 1 : previous.number() + 1, opening(step));
        comparable = true;
        steps.add(previous);
    }

    private void addUnknown(long millis)
    {
        comparable = false;
        if (!followsArchive) {
            steps.clear();
            previous = null;
        }
        else if (previous != null && !previous.isGap()) {
            previous = previous.gapFrom(millis);
            steps.add(previous);
        }
    }

    private Opening opening(Step step)
    {
        if (previous == null || previous.isGap()) {
            return previous == null && step.event() == Event.COMMIT && step.snapshot().id() == 1 ? Opening.ORIGIN : Opening.ERA;
        }
        TableSchema earlier = previous.schema();
        boolean sameSchema = earlier.id() == step.schema().id();
        if (!sameSchema && !lineage.sharesFiles(earlier, step.schema())) {
            return Opening.ORIGIN;
        }
        boolean sameRows = sameSchema
                || RebuildRules.showSameRows(ReadSupport.withUnreadableColumnsMarked(earlier), ReadSupport.withUnreadableColumnsMarked(step.schema()));
        return comparable && sameRows ? Opening.NONE : Opening.ERA;
    }

    private static boolean isReadable(Rebuilds rebuilds, Step step)
    {
        return !step.rebuilt() || rebuilds.canRebuild(step);
    }

    private Optional<Commit> find(long id)
    {
        // Expiry writes the record before it deletes the snapshot
        return table.snapshots().find(id).or(() -> timeline.tagOf(id).map(Tag::snapshot)).map(snapshot -> new Commit(snapshot, true))
                .or(() -> table.changelogs().find(id).map(record -> new Commit(record, false)));
    }

    /**
     * @param kept whether a snapshot or a tag holds its files
     */
    private record Commit(Snapshot snapshot, boolean kept) {}
}
