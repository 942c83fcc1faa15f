package dev.tidemark.reader.lineage;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.snapshot.CommitKind;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.format.snapshot.StateCopy;
import dev.tidemark.format.snapshot.Tag;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Comparator.comparingLong;

/**
 * Tells whether a table was replaced by another definition between two of its schemas. Files are matched to columns by field id, and
 * across a replacement an id no longer means the same column. For use by one thread.
 * <p>
 * Tidemark's {@code CREATE OR REPLACE} gives all columns new ids, which shows in the two schemas. Paimon's numbers them from 0 again:
 * {@code (k, a, b)} replaced by {@code (k, b, a)} looks as if two columns had swapped names. Its trace is the commit just before the new
 * schema, an overwrite by a user named {@code replace-table-...}. Once that has expired, a schema counts as a replacement if it is
 * numbered like a new table and no single {@code ALTER} statement leads to it.
 */
@Internal
public final class Lineage
{
    private static final String REPLACING_USER = "replace-table-";
    // These decide which bucket a key is in, and what its records mean
    private static final List<String> FIXED_OPTIONS = List.of(
            OptionKeys.BUCKET_KEY.key(), OptionKeys.BUCKET_FUNCTION_TYPE.key(), OptionKeys.MERGE_ENGINE.key());

    private final Table table;
    private final Map<Long, Boolean> replacements = new HashMap<>();

    public Lineage(Table table)
    {
        this.table = table;
    }

    /**
     * Whether the files of either schema read right under the other. That is so across any {@code ALTER}, and across a replacement
     * by Paimon that left every column as it was.
     */
    public boolean sharesFiles(TableSchema first, TableSchema second)
    {
        return first.describesSameTable(second) && (areAlike(first, second) || !wasReplaced(first, second));
    }

    /**
     * Whether a schema that was written after a commit and before the next one was in force for the commit's files.
     */
    public boolean appliesTo(TableSchema later, Snapshot commit)
    {
        return !table.schemas().awaitsCommit(later.id()) && (isEmpty(commit) || sharesFiles(later, table.schemas().get(commit.schemaId())));
    }

    /**
     * Whether a state reads right in the columns of another schema. One without rows does, such as the trace of a replacement.
     */
    public boolean readsAs(TableSchema columns, TableSchema own, Optional<Snapshot> state)
    {
        return columns.describesSameTable(own) && (state.map(Lineage::isEmpty).orElse(true) || sharesFiles(columns, own));
    }

    /**
     * The schema to read the latest snapshot with: the one in force, unless Paimon has brought back a snapshot from before
     * a replacement and left the new definition in place.
     */
    public TableSchema schemaFor(Snapshot latest, TableSchema inForce)
    {
        if (latest.schemaId() >= inForce.id() || isEmpty(latest)) {
            return inForce;
        }
        TableSchema own = table.schemas().get(latest.schemaId());
        if (own.describesSameTable(inForce)) {
            return sharesFiles(own, inForce) ? inForce : own;
        }
        // Without a key, ALTERs alone can exchange every column
        boolean altered = LongStream.rangeClosed(own.id() + 1, inForce.id()).allMatch(id -> table.schemas().isImmediate(id) && !isReplacementByPaimon(id));
        return altered ? inForce : own;
    }

    public boolean wasReplaced(TableSchema first, TableSchema second)
    {
        if (!first.describesSameTable(second)) {
            return true;
        }
        // Follows the later schema back to the earlier one. A rollback makes the schemas a tree, so they may meet further back.
        long later = Math.max(first.id(), second.id());
        long earlier = Math.min(first.id(), second.id());
        while (later != earlier) {
            if (replacements.computeIfAbsent(later, this::isReplacementByPaimon)) {
                return true;
            }
            long parent = Math.min(later - 1, table.schemas().restoredFrom(later).orElse(later));
            later = Math.max(parent, earlier);
            earlier = Math.min(parent, earlier);
        }
        return false;
    }

    private boolean isReplacementByPaimon(long schemaId)
    {
        TableSchema schema = table.schemas().get(schemaId);
        if (!table.schemas().isImmediate(schemaId) || schema.highestFieldId() != highestId(schema.fields())) {
            return false;
        }
        TableSchema previous = table.schemas().get(schemaId - 1);
        if (schema.highestFieldId() < previous.highestFieldId() || (table.schemas().isImmediate(previous.id()) && !canBeAltered(previous, schema))) {
            return true;
        }
        // Schema ids can fall, when Paimon commits an old snapshot anew, and clocks can disagree. One of the two searches survives either.
        List<Snapshot> commitsBefore = Stream.of(
                        lastCommit(commit -> commit.schemaId() < schemaId),
                        lastCommit(commit -> commit.schemaId() < schemaId && commit.timeMillis() <= schema.timeMillis()))
                .flatMap(Optional::stream)
                .toList();
        if (commitsBefore.stream().anyMatch(commit -> isTrace(commit, previous))) {
            return true;
        }
        return commitsBefore.isEmpty() && changedColumns(previous.fields(), schema.fields()) > 1 && renamesAny(previous, schema) && !hasOlderFiles(schemaId);
    }

    private static boolean isEmpty(Snapshot snapshot)
    {
        return snapshot.totalRecordCount().orElse(1) == 0;
    }

    private static boolean isTrace(Snapshot commit, TableSchema replaced)
    {
        return commit.commitKind() == CommitKind.OVERWRITE && commit.commitUser().startsWith(REPLACING_USER) && commit.schemaId() == replaced.id();
    }

    // An ALTER keeps the keys, and never gives out an id twice
    private static boolean canBeAltered(TableSchema earlier, TableSchema later)
    {
        return earlier.describesSameTable(later)
                && later.fields().stream().allMatch(field -> field.id() > earlier.highestFieldId() || earlier.fieldById(field.id()).isPresent());
    }

    /**
     * The last known commit that passes a test, given that those which pass come first.
     */
    private Optional<Snapshot> lastCommit(Predicate<Snapshot> test)
    {
        long low = table.changelogs().earliest().or(table.snapshots()::earliest).map(Snapshot::id).orElse(1L);
        long high = table.snapshots().latest().map(Snapshot::id).orElse(0L);
        Optional<Snapshot> found = Optional.empty();
        while (low <= high) {
            long middle = (low + high) / 2;
            Optional<Snapshot> commit = PastCommits.of(table).find(middle);
            if (commit.isPresent() && !test.test(commit.get())) {
                high = middle - 1;
            }
            else {
                found = commit;
                low = middle + 1;
            }
        }
        return found;
    }

    // A replacement starts from no files, so one that has outlived the schema proves an ALTER
    private boolean hasOlderFiles(long schemaId)
    {
        return Stream.concat(table.tags().allCached().stream().map(Tag::snapshot), table.snapshots().earliest().stream())
                .filter(snapshot -> snapshot.schemaId() >= schemaId && !StateCopy.isCopy(snapshot))
                .min(comparingLong(Snapshot::id))
                .filter(first -> table.manifests().liveFiles(first).stream().anyMatch(entry -> entry.file().schemaId() < schemaId))
                .isPresent();
    }

    /**
     * Whether the two schemas alone show that each field id means the same in both, whatever happened between them.
     */
    public static boolean areAlike(TableSchema first, TableSchema second)
    {
        return changedColumns(first.fields(), second.fields()) == 0
                && first.fields().stream().allMatch(field -> second.field(field.name()).stream().allMatch(namesake -> namesake.id() == field.id()))
                && (first.id() < second.id() ? canBeAltered(first, second) : canBeAltered(second, first))
                && first.bucketMode() == second.bucketMode()
                && FIXED_OPTIONS.stream().allMatch(option -> first.options().get(option).equals(second.options().get(option)));
    }

    private static boolean renamesAny(TableSchema first, TableSchema second)
    {
        Map<Integer, String> names = allFields(first.fields()).collect(toImmutableMap(Field::id, Field::name, (name, _) -> name));
        return allFields(second.fields()).anyMatch(field -> !names.getOrDefault(field.id(), field.name()).equals(field.name()));
    }

    // How many ids, nested ones included, stand for another name or another plain type in the second list
    private static long changedColumns(List<Field> first, List<Field> second)
    {
        Map<Integer, List<Object>> meanings = allFields(first).collect(toImmutableMap(Field::id, Lineage::meaning, (meaning, _) -> meaning));
        return allFields(second).filter(field -> !meanings.getOrDefault(field.id(), meaning(field)).equals(meaning(field))).count();
    }

    private static List<Object> meaning(Field field)
    {
        return List.of(field.name(), members(field.type()).findAny().isPresent() ? field.type().getClass() : field.type().withNullable(true));
    }

    private static int highestId(List<Field> fields)
    {
        return allFields(fields).mapToInt(Field::id).max().orElse(-1);
    }

    private static Stream<Field> allFields(List<Field> fields)
    {
        return fields.stream().flatMap(field -> Stream.concat(Stream.of(field), allFields(members(field.type()).toList())));
    }

    private static Stream<Field> members(DataType type)
    {
        return switch (type) {
            case DataType.RowOf row -> row.fields().stream();
            case DataType.ArrayOf array -> members(array.element());
            case DataType.MultisetOf multiset -> members(multiset.element());
            case DataType.MapOf map -> Stream.concat(members(map.key()), members(map.value()));
            case DataType.Atomic _, DataType.Unsupported _ -> Stream.of();
        };
    }
}
