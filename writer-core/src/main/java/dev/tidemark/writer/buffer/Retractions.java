package dev.tidemark.writer.buffer;

import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.schema.MergeOptions;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.aggregate.AggregateFunction;
import dev.tidemark.reader.aggregate.AggregateFunction.Trait;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * Says which DELETE and UPDATE_BEFORE records a table must refuse. Paimon's writer takes them all, and every later read of such a key then fails.
 */
final class Retractions
{
    private Retractions() {}

    /**
     * Why records of a kind must be refused, with the way out.
     */
    static Optional<String> obstacle(TableSchema schema, RowKind kind)
    {
        if (!RowKind.isRetraction(kind.code())) {
            return Optional.empty();
        }
        if (!schema.hasPrimaryKey()) {
            return Optional.of("it has no primary key; give it one, or set 'ignore-delete'");
        }
        MergeOptions merge = MergeOptions.of(schema);
        return switch (merge.engine()) {
            case DEDUPLICATE -> Optional.empty();
            case FIRST_ROW -> Optional.of("its merge engine is first-row; set 'ignore-delete'");
            case PARTIAL_UPDATE -> merge.sequenceGroups().isEmpty() && !merge.removeRecordOnDelete()
                    ? Optional.of(
                    "its merge engine is partial-update; set 'ignore-delete' or 'partial-update.remove-record-on-delete', or define sequence groups")
                    : unretractable(merge, merge.sequenceGroups().stream().flatMap(group -> group.guarded().stream()));
            case AGGREGATION -> kind == RowKind.DELETE && merge.removeRecordOnDelete() ? Optional.empty() : unretractable(merge, schema.fields().stream());
        };
    }

    private static Optional<String> unretractable(MergeOptions merge, Stream<Field> columns)
    {
        return columns
                .filter(column -> !merge.ignoreRetract(column))
                .flatMap(column -> merge.aggregateFunction(column)
                        .filter(function -> !AggregateFunction.has(function, Trait.RETRACTS))
                        .map(function -> "function %s of column %s cannot retract; set 'fields.%s.ignore-retract' or 'ignore-delete'"
                                .formatted(function, column.name(), column.name()))
                        .stream())
                .findFirst();
    }
}
