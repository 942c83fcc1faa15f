package dev.tidemark.writer.archive;

import com.google.common.base.Suppliers;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.manifest.BucketId;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.archive.Archive;
import dev.tidemark.reader.archive.ArchiveSchemas;
import dev.tidemark.reader.archive.ArchiveState;
import dev.tidemark.reader.archive.Period;
import dev.tidemark.reader.archive.Step;
import dev.tidemark.reader.plan.Stretch;
import dev.tidemark.reader.plan.Stretches;
import dev.tidemark.reader.sorted.HistoryLimits;
import io.trino.spi.predicate.TupleDomain;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

/**
 * Steps that are archived in one commit, and the tasks that write their rows.
 */
@Internal
public final class ArchiveBatch
{
    private final Table table;
    private final Optional<Archive> archive;
    private final Optional<Step> base;
    private final List<Step> steps;
    private final long knownUntil;
    private final Set<Long> erasures;
    private final Supplier<Map<Long, TableSchema>> layouts = Suppliers.memoize(this::findLayouts);

    ArchiveBatch(Table table, Optional<Archive> archive, Optional<Step> base, List<Step> steps, long knownUntil, Set<Long> erasures)
    {
        this.table = table;
        this.archive = archive;
        this.base = base.filter(step -> !step.isGap());
        this.steps = steps;
        this.knownUntil = knownUntil;
        this.erasures = erasures;
    }

    /**
     * One for each bucket that the steps have changed.
     */
    public List<ArchiveTask> tasks()
    {
        ListMultimap<BucketId, ArchiveTask.Part> parts = LinkedListMultimap.create();
        List<Step> part = new ArrayList<>(base.stream().toList());
        long era = archive.map(found -> found.state().eras().last()).orElse(0L);
        boolean whole = false;
        long records = 0;
        HistoryLimits limits = HistoryLimits.current();
        for (Step step : steps.stream().filter(step -> !step.isGap()).toList()) {
            boolean full = part.size() > limits.partSteps() || records > Math.max(limits.partRecords(), step.snapshot().totalRecordCount().orElse(0));
            if (step.opensEra() || full || layoutOf(step) != layoutOf(part.getLast())) {
                addParts(part, era, whole, parts);
                whole = step.opensEra();
                era = whole ? step.number() : era;
                part = new ArrayList<>(whole ? List.of() : List.of(part.getLast()));
                records = 0;
            }
            part.add(step);
            records += Math.max(0, step.snapshot().deltaRecordCount().orElse(0));
        }
        addParts(part, era, whole, parts);
        Map<BucketId, List<Period>> periods = archive.map(Archive::periods).orElse(Map.of());
        return parts.keySet().stream()
                .map(bucket -> new ArchiveTask(
                        bucket, Optional.ofNullable(periods.get(bucket)).map(own -> own.getLast().files()).orElse(List.of()), parts.get(bucket)))
                .toList();
    }

    public int size()
    {
        return steps.size();
    }

    public long lastSnapshotId()
    {
        return steps.getLast().snapshot().id();
    }

    Optional<Archive> archive()
    {
        return archive;
    }

    List<Step> steps()
    {
        return steps;
    }

    ArchiveState stateAfter()
    {
        return archive.map(Archive::state).orElseGet(ArchiveState::empty).with(steps, knownUntil, erasures);
    }

    long layoutOf(Step step)
    {
        return requireNonNull(layouts.get().get(step.number())).id();
    }

    /**
     * What to try if some state of this batch cannot be read: its first half; a single step as a new era, which needs no state before
     * it; and at last a gap in its place.
     *
     * @return empty if that state is the table's latest, and already lies in a gap
     */
    Optional<ArchiveBatch> fallback()
    {
        List<Step> states = steps.stream().filter(step -> !step.isGap()).toList();
        if (states.size() > 1) {
            int count = steps.indexOf(states.get(states.size() / 2 - 1)) + 1;
            List<Step> later = steps.subList(count, steps.size());
            Set<Long> laterGaps = later.stream().filter(Step::isGap).map(Step::timeMillis).collect(toImmutableSet());
            return Optional.of(
                    new ArchiveBatch(table, archive, base, steps.subList(0, count), later.getFirst().timeMillis() - 1, Sets.difference(erasures, laterGaps)));
        }
        Step step = steps.getLast();
        if (step.opensEra() && step.event() == Step.Event.RESUME) {
            return Optional.empty();
        }
        Step instead = step.opensEra()
                ? new Step(step.number(), Step.Event.GAP, step.timeMillis(), step.snapshot(), step.schema(), step.opening(), false)
                : step.at(step.number(), Step.Opening.ERA);
        List<Step> replaced = Stream.concat(steps.stream().limit(steps.size() - 1), Stream.of(instead)).toList();
        return Optional.of(new ArchiveBatch(table, archive, base, replaced, knownUntil, erasures));
    }

    private void addParts(List<Step> part, long era, boolean whole, ListMultimap<BucketId, ArchiveTask.Part> parts)
    {
        if (part.size() > (whole ? 0 : 1)) {
            for (Stretch stretch : Stretches.of(table, ReadSupport.checked(table, part.getLast().schema()), part, TupleDomain.all())) {
                if (whole || stretch.hasChanges()) {
                    parts.put(stretch.bucket(), new ArchiveTask.Part(layoutOf(part.getLast()), era, whole, stretch));
                }
            }
        }
    }

    private Map<Long, TableSchema> findLayouts()
    {
        ArchiveSchemas schemas = new ArchiveSchemas(Archive.folderOf(table));
        Map<Long, TableSchema> found = new HashMap<>();
        archive.ifPresent(own -> found.put(own.state().last(), own.log().layoutOf(own.state().last())));
        Optional<TableSchema> source = base.map(Step::schema);
        for (Step step : steps) {
            Optional<TableSchema> previous = Optional.ofNullable(found.get(step.number() - 1)).filter(_ -> !step.opensEra());
            boolean same = previous.isPresent() && source.filter(step.schema()::equals).isPresent();
            List<Field> columns = same ? List.of() : ReadSupport.readableColumns(ReadSupport.withUnreadableColumnsMarked(step.schema()));
            found.put(step.number(), same ? previous.get() : schemas.layout(step.schema(), columns, previous));
            source = Optional.of(step.schema());
        }
        return found;
    }
}
