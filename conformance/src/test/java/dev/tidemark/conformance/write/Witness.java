package dev.tidemark.conformance.write;

import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.Snapshot;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What Paimon's reader saw of a table's main branch, state by state, and the times for which the table need not know that any more.
 */
final class Witness
{
    /**
     * A column of every primary key.
     */
    static final String KEY = "k1";

    final List<Sight> sights = new ArrayList<>();
    /**
     * In milliseconds. An instant in here may be refused, but must not be answered wrongly.
     */
    final RangeSet<Long> lost = TreeRangeSet.create();
    /**
     * The times of commits that Paimon rolled back before they were archived, which leaves no trace.
     */
    final RangeSet<Long> untraced = TreeRangeSet.create();

    // The commits that lead to the latest, by their id
    private final NavigableMap<Long, Sight> line = new TreeMap<>();
    private final PaimonPlayer paimon;
    private final Table table;
    private long replacedAt;
    private long replacedId;

    /**
     * @param commit whether the snapshot came with it, and not before
     */
    record Sight(long millis, long snapshotId, boolean commit, TableSchema schema, List<List<Object>> rows)
    {
        @Override
        public String toString()
        {
            return "%s: snapshot %s, schema %s, %s rows".formatted(millis, snapshotId, schema.id(), rows.size());
        }
    }

    Witness(PaimonPlayer paimon)
    {
        this.paimon = paimon;
        this.table = paimon.main().tidemark();
    }

    /**
     * Notes the commits and the schema that have come since the last look.
     */
    void look()
    {
        for (long id : table.snapshots().ids()) {
            if (line.isEmpty() || id > line.lastKey()) {
                Snapshot snapshot = table.snapshots().get(id);
                sights.add(new Sight(snapshot.timeMillis(), id, true, schema(snapshot.schemaId()), paimon.readSnapshot(id)));
                line.put(id, sights.getLast());
            }
        }
        TableSchema schema = schema(paimon.table().schema().id());
        if (!line.isEmpty() && schema.id() != sights.getLast().schema().id()) {
            sights.add(new Sight(Math.max(schema.timeMillis(), sights.getLast().millis()), line.lastKey(), false, schema, paimon.readLatest()));
        }
    }

    void rolledBack(long targetId, long millis)
    {
        line.tailMap(targetId, false).clear();
        sights.add(new Sight(millis, targetId, false, schema(paimon.table().schema().id()), paimon.readLatest()));
    }

    /**
     * Takes the rows with some values of {@link #KEY} out of every state.
     */
    void forget(Set<Object> keys)
    {
        sights.replaceAll(sight -> new Sight(
                sight.millis(),
                sight.snapshotId(),
                sight.commit(),
                sight.schema(),
                sight.rows().stream().filter(row -> !keys.contains(keyOf(sight, row))).toList()));
    }

    static Object keyOf(Sight sight, List<Object> row)
    {
        return row.get(sight.schema().fields().indexOf(sight.schema().field(KEY).orElseThrow()));
    }

    void replaced(long millis)
    {
        replacedAt = Math.max(millis, sights.getLast().millis());
        replacedId = line.lastKey();
    }

    /**
     * The states after this time have today's definition.
     */
    long replacedAt()
    {
        return replacedAt;
    }

    /**
     * The snapshots after this one have today's definition.
     */
    long replacedId()
    {
        return replacedId;
    }

    /**
     * Of the commit that has this id now.
     */
    long timeOf(long snapshotId)
    {
        return line.get(snapshotId).millis();
    }

    Optional<Sight> at(long millis)
    {
        return sights.reversed().stream().filter(sight -> sight.millis() <= millis).findFirst();
    }

    /**
     * The time from which the history tables must be complete; 0 if they must be so from the first commit.
     */
    long completeFrom()
    {
        return Stream.of(lost, untraced)
                .filter(spans -> !spans.isEmpty())
                .map(RangeSet::span)
                .mapToLong(span -> span.hasUpperBound() ? span.upperEndpoint() : Long.MAX_VALUE)
                .reduce(replacedAt, Math::max);
    }

    /**
     * The states in their order, none with a later time than the next.
     */
    List<Sight> inEffect()
    {
        Deque<Sight> ordered = new ArrayDeque<>();
        for (Sight sight : sights.reversed()) {
            long millis = ordered.isEmpty() ? sight.millis() : Math.min(sight.millis(), ordered.getFirst().millis());
            ordered.addFirst(new Sight(millis, sight.snapshotId(), sight.commit(), sight.schema(), sight.rows()));
        }
        return List.copyOf(ordered);
    }

    private TableSchema schema(long id)
    {
        return paimon.main().tidemark().schemas().get(id);
    }
}
