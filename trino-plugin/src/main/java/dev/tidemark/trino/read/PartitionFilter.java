package dev.tidemark.trino.read;

import dev.tidemark.Internal;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.evolution.SqlValues;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.Constraint;
import io.trino.spi.predicate.NullableValue;
import io.trino.spi.predicate.TupleDomain;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.type.TypeUtils.readNativeValue;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.util.Objects.requireNonNull;

/**
 * Whether a partition passes a query's filter. It compares SQL values rather than stored ones, so it is exact for every type. Not thread safe.
 */
@Internal
public final class PartitionFilter
        implements Predicate<BinaryRow>
{
    private final List<Field> fields;
    private final List<PaimonColumnHandle> columns;
    private final TupleDomain<PaimonColumnHandle> domains;
    private final ColumnExpressions expressions;
    private final Map<BinaryRow, Boolean> decided = new HashMap<>();

    public PartitionFilter(PaimonTableHandle table)
    {
        this(table, _ -> new ColumnExpressions());
    }

    /**
     * Also skips the partitions that an expression such as {@code month(day) = 3} rules out.
     */
    public PartitionFilter(PaimonTableHandle table, Constraint constraint, ConnectorSession session, ConnectorExpressionEvaluator evaluator)
    {
        this(table, columns -> new ColumnExpressions(columns::contains, constraint, session, evaluator));
    }

    private PartitionFilter(PaimonTableHandle table, Function<List<PaimonColumnHandle>, ColumnExpressions> expressions)
    {
        this.fields = table.schema().partitionFields();
        this.columns = fields.stream().map(PaimonColumnHandle::of).collect(toImmutableList());
        this.domains = table.partitionFilter();
        this.expressions = expressions.apply(columns);
    }

    public static NullableValue sqlValue(Field field, BinaryRow row, int index)
    {
        DataType type = field.type();
        Block stored = writeNativeValue(type.storedType(), row.value(index, type));
        return new NullableValue(type.sqlType(), readNativeValue(type.sqlType(), SqlValues.toSql(type, stored), 0));
    }

    @Override
    public boolean test(BinaryRow partition)
    {
        return (domains.isAll() && expressions.isEmpty()) || decided.computeIfAbsent(partition, this::matches);
    }

    private boolean matches(BinaryRow partition)
    {
        Map<PaimonColumnHandle, NullableValue> values = new HashMap<>();
        for (int index = 0; index < fields.size(); index++) {
            NullableValue value = sqlValue(fields.get(index), partition, index);
            if (!domains.getDomain(columns.get(index), value.getType()).includesNullableValue(value.getValue())) {
                return false;
            }
            values.put(columns.get(index), value);
        }
        return !domains.isNone() && expressions.mayHold(column -> requireNonNull(values.get(column)));
    }
}
