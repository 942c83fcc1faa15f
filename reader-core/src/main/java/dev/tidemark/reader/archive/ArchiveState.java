package dev.tidemark.reader.archive;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.format.snapshot.Authorship;

import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;

import static dev.tidemark.format.Errors.unsupported;
import static java.util.Objects.requireNonNull;

/**
 * What an archive says about itself, in the properties of its latest snapshot.
 *
 * @param id tells it from an archive that the table had before {@code drop_history}
 * @param first the oldest step that retention has left
 * @param eras the steps that open one. The least may lie before {@code first}.
 * @param origins the steps whose opening is {@link Step.Opening#ORIGIN}
 * @param knownUntil the last millisecond at which the last step is known to have been in force
 * @param erasures the starts of the spans in the table's folder {@code rollback} that the steps account for
 * @param rollback one that has been announced, and is not a step yet
 */
@Internal
public record ArchiveState(
        String id,
        long first,
        long last,
        NavigableSet<Long> eras,
        NavigableSet<Long> origins,
        NavigableSet<Long> gaps,
        long knownUntil,
        Set<Long> erasures,
        Optional<PendingRollback> rollback)
{
    private static final String VERSION = "1";

    public ArchiveState
    {
        eras = ImmutableSortedSet.copyOf(eras);
        origins = ImmutableSortedSet.copyOf(origins);
        gaps = ImmutableSortedSet.copyOf(gaps);
        erasures = ImmutableSortedSet.copyOf(erasures);
    }

    public static ArchiveState empty()
    {
        NavigableSet<Long> none = ImmutableSortedSet.of();
        return new ArchiveState(UUID.randomUUID().toString(), 1, 0, none, none, none, 0, none, Optional.empty());
    }

    static ArchiveState of(Map<String, String> properties)
    {
        if (!text(properties, "version").equals(VERSION)) {
            throw unsupported("History archive version %s is not supported; the newest known is %s", text(properties, "version"), VERSION);
        }
        Optional<PendingRollback> rollback = Optional.ofNullable(properties.get("rollback-to")).map(target ->
                new PendingRollback(Long.parseLong(target), Long.parseLong(text(properties, "rollback-time")), Authorship.in(properties)));
        return new ArchiveState(
                text(properties, "id"),
                Long.parseLong(text(properties, "first")),
                Long.parseLong(text(properties, "last")),
                numbers(properties, "eras"),
                numbers(properties, "origins"),
                numbers(properties, "gaps"),
                Long.parseLong(text(properties, "known-until")),
                numbers(properties, "erasures"),
                rollback);
    }

    public Map<String, String> toProperties()
    {
        Joiner list = Joiner.on(',');
        ImmutableMap.Builder<String, String> properties = ImmutableMap.<String, String>builder()
                .put("version", VERSION)
                .put("id", id)
                .put("first", Long.toString(first))
                .put("last", Long.toString(last))
                .put("eras", list.join(eras))
                .put("origins", list.join(origins))
                .put("gaps", list.join(gaps))
                .put("known-until", Long.toString(knownUntil))
                .put("erasures", list.join(erasures));
        rollback.ifPresent(pending -> properties
                .put("rollback-to", Long.toString(pending.targetId()))
                .put("rollback-time", Long.toString(pending.timeMillis()))
                .putAll(pending.author().map(Authorship::toProperties).orElse(Map.of())));
        return properties.buildOrThrow();
    }

    public long eraOf(long step)
    {
        return requireNonNull(eras.floor(step), "step is before the first era");
    }

    /**
     * The first step of the next era, or {@link Validity#OPEN}.
     */
    public long endOfEra(long step)
    {
        return Objects.requireNonNullElse(eras.higher(step), Validity.OPEN);
    }

    /**
     * A rollback that was announced is over once the table has moved on, whether it was finished or not.
     */
    public ArchiveState with(List<Step> steps, long newKnownUntil, Set<Long> newErasures)
    {
        return new ArchiveState(
                id,
                first,
                last + steps.size(),
                plus(eras, steps, Step::opensEra),
                plus(origins, steps, step -> step.opening() == Step.Opening.ORIGIN),
                plus(gaps, steps, Step::isGap),
                newKnownUntil,
                Sets.union(erasures, newErasures),
                rollback.filter(_ -> steps.stream().allMatch(step -> step.event() == Step.Event.ALTER)));
    }

    public ArchiveState startingAt(long step)
    {
        return new ArchiveState(
                id, step, last, eras.tailSet(eraOf(step), true), origins.tailSet(step, true), gaps.tailSet(step, true), knownUntil, erasures, rollback);
    }

    public ArchiveState announcing(PendingRollback pending)
    {
        return new ArchiveState(id, first, last, eras, origins, gaps, pending.timeMillis(), erasures, Optional.of(pending));
    }

    private static NavigableSet<Long> plus(Set<Long> numbers, List<Step> steps, Predicate<Step> test)
    {
        return ImmutableSortedSet.<Long>naturalOrder().addAll(numbers).addAll(steps.stream().filter(test).map(Step::number).toList()).build();
    }

    private static String text(Map<String, String> properties, String key)
    {
        return requireNonNull(properties.get(key), () -> "the property '%s' is absent".formatted(key));
    }

    private static NavigableSet<Long> numbers(Map<String, String> properties, String key)
    {
        return ImmutableSortedSet.copyOf(Splitter.on(',').omitEmptyStrings().splitToStream(text(properties, key)).map(Long::valueOf).toList());
    }

    /**
     * Says that every commit was archived when Tidemark began to roll the table back. So the commits that then vanish leave no gap.
     */
    public record PendingRollback(long targetId, long timeMillis, Optional<Authorship> author) {}
}
