package dev.tidemark.format.schema;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import dev.tidemark.Api;
import dev.tidemark.format.type.Field;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The options that decide what the records of a key add up to.
 *
 * @param lookup whether a record above level 0 holds the complete state of its key
 * @param functions the effective aggregate function, by field id
 */
@Api
public record MergeOptions(
        MergeEngine engine,
        boolean ignoreDelete,
        List<Field> sequenceFields,
        boolean sequenceDescending,
        boolean snapshotOrdering,
        boolean lookup,
        boolean deletionVectors,
        boolean removeRecordOnDelete,
        List<SequenceGroup> sequenceGroups,
        Map<Integer, String> functions,
        Set<Integer> ignoringRetractions)
{
    private static final String FIELDS_PREFIX = "fields.";
    private static final String GROUP_SUFFIX = ".sequence-group";

    public MergeOptions
    {
        sequenceFields = ImmutableList.copyOf(sequenceFields);
        sequenceGroups = ImmutableList.copyOf(sequenceGroups);
        functions = ImmutableMap.copyOf(functions);
        ignoringRetractions = ImmutableSet.copyOf(ignoringRetractions);
    }

    public static MergeOptions of(TableSchema schema)
    {
        Options options = schema.options();
        MergeEngine engine = OptionKeys.MERGE_ENGINE.get(options);
        boolean deletionVectors = OptionKeys.DELETION_VECTORS_ENABLED.get(options);
        List<Field> sequenceFields = schema.fieldsNamed(OptionKeys.SEQUENCE_FIELD.get(options), OptionKeys.SEQUENCE_FIELD.key());
        List<SequenceGroup> groups = engine == MergeEngine.PARTIAL_UPDATE ? sequenceGroups(schema) : List.of();

        Map<Integer, String> functions = new HashMap<>();
        Set<Integer> ignoringRetractions = new HashSet<>();
        for (Field field : schema.fields()) {
            function(schema, engine, sequenceFields, groups, field).ifPresent(function -> functions.put(field.id(), function));
            if (OptionKeys.FIELD_IGNORE_RETRACT.of(field.name()).get(options)) {
                ignoringRetractions.add(field.id());
            }
        }
        return new MergeOptions(
                engine,
                ignoresDeletes(options),
                sequenceFields,
                OptionKeys.SEQUENCE_FIELD_SORT_ORDER.get(options, Direction.class) == Direction.DESCENDING,
                OptionKeys.SEQUENCE_SNAPSHOT_ORDERING.get(options),
                schema.hasPrimaryKey() && (deletionVectors
                        || engine == MergeEngine.FIRST_ROW
                        || ChangelogProducer.of(options) == ChangelogProducer.LOOKUP
                        || OptionKeys.FORCE_LOOKUP.get(options)),
                deletionVectors,
                switch (engine) {
                    case PARTIAL_UPDATE -> OptionKeys.PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE.get(options);
                    case AGGREGATION -> OptionKeys.AGGREGATION_REMOVE_RECORD_ON_DELETE.get(options);
                    case DEDUPLICATE, FIRST_ROW -> false;
                },
                groups,
                functions,
                ignoringRetractions);
    }

    public static boolean ignoresDeletes(Options options)
    {
        return OptionKeys.IGNORE_DELETE.get(options);
    }

    /**
     * The function that the engine applies to a column. There is none for key columns, for the sequence columns of a group,
     * and for columns that the engine just overwrites.
     */
    public Optional<String> aggregateFunction(Field field)
    {
        return Optional.ofNullable(functions.get(field.id()));
    }

    public boolean ignoreRetract(Field field)
    {
        return ignoringRetractions.contains(field.id());
    }

    private static Optional<String> function(TableSchema schema, MergeEngine engine, List<Field> sequenceFields, List<SequenceGroup> groups, Field field)
    {
        if (schema.primaryKeys().contains(field.name())) {
            return Optional.empty();
        }
        Optional<String> declared = OptionKeys.FIELD_AGGREGATE_FUNCTION.of(field.name()).get(schema)
                .or(() -> OptionKeys.FIELDS_DEFAULT_AGGREGATE_FUNCTION.get(schema))
                .map(name -> name.equals("first_not_null_value") ? "first_non_null_value" : name);
        return switch (engine) {
            case AGGREGATION -> Optional.of(sequenceFields.contains(field) ? "last_value" : declared.orElse("last_non_null_value"));
            case PARTIAL_UPDATE -> declared.filter(_ -> !groups.isEmpty() && groups.stream().noneMatch(group -> group.sequence().contains(field)));
            case DEDUPLICATE, FIRST_ROW -> Optional.empty();
        };
    }

    private static List<SequenceGroup> sequenceGroups(TableSchema schema)
    {
        Options options = schema.options();
        List<String> removing = OptionKeys.PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP.get(options);
        return options.asMap().keySet().stream()
                .filter(key -> key.startsWith(FIELDS_PREFIX) && key.endsWith(GROUP_SUFFIX) && key.length() > FIELDS_PREFIX.length() + GROUP_SUFFIX.length())
                .sorted()
                .map(key -> {
                    String columns = key.substring(FIELDS_PREFIX.length(), key.length() - GROUP_SUFFIX.length());
                    List<String> sequence = Splitter.on(',').splitToList(columns);
                    return new SequenceGroup(
                            schema.fieldsNamed(sequence, key),
                            schema.fieldsNamed(OptionKeys.FIELD_SEQUENCE_GROUP.of(columns).get(options), key),
                            sequence.stream().anyMatch(removing::contains));
                })
                .collect(toImmutableList());
    }

    private enum Direction
    {
        ASCENDING,
        DESCENDING,
    }
}
