package dev.tidemark.trino.read;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.Internal;
import dev.tidemark.format.type.Instants;
import dev.tidemark.reader.history.AskedInstants;
import dev.tidemark.reader.history.Trend;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import io.airlift.slice.Slice;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorExpressionEvaluator;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.Constraint;
import io.trino.spi.expression.Call;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Constant;
import io.trino.spi.expression.FunctionName;
import io.trino.spi.expression.Variable;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.NullableValue;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.time.Duration;
import java.time.Instant;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.spi.expression.StandardFunctions.AND_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.ARRAY_CONSTRUCTOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.BETWEEN_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.CAST_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.EQUAL_OPERATOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.GREATER_THAN_OPERATOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.GREATER_THAN_OR_EQUAL_OPERATOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.IN_PREDICATE_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.LESS_THAN_OPERATOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.LESS_THAN_OR_EQUAL_OPERATOR_FUNCTION_NAME;
import static io.trino.spi.expression.StandardFunctions.OR_FUNCTION_NAME;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static java.util.Locale.ENGLISH;

/**
 * Works out which instants a query's filter asks a trend for.
 * <p>
 * Trino makes ranges only of comparisons with the bare column, but BI tools send {@code date(_as_of) = ...}, or a time with six fractional digits,
 * for which Trino casts the column. Such a condition is given generous bounds here, and Trino then evaluates it for each boundary within them.
 */
@Internal
public final class AsOfFilter
{
    private static final Type TYPE = Trend.AS_OF.type().sqlType();
    // A day, and the most that a zone is ahead of UTC or behind it
    private static final Duration LOCAL_DAY = Duration.ofDays(2);
    private static final Map<String, Integer> LONGER_UNITS = ImmutableMap.of("week", 7, "month", 31, "quarter", 92, "year", 366);
    // Far beyond any commit, and within what a timestamp can hold
    private static final long LIMIT_MILLIS = 1L << 50;

    private final Map<String, ColumnHandle> variables;

    private AsOfFilter(Map<String, ColumnHandle> variables)
    {
        this.variables = variables;
    }

    static boolean isAsOf(PaimonColumnHandle column)
    {
        return column.fieldId() == Trend.AS_OF.id();
    }

    /**
     * Times outside of which the constraint's expression does not hold.
     */
    static TupleDomain<PaimonColumnHandle> bounds(PaimonTableHandle table, Constraint constraint)
    {
        ValueSet times = new AsOfFilter(constraint.getAssignments()).bounds(constraint.getExpression());
        return TupleDomain.withColumnDomains(ImmutableMap.of(table.columns().getLast(), times.isAll() ? Domain.all(TYPE) : Domain.create(times, false)));
    }

    public static AskedInstants asked(
            ConnectorSession session,
            PaimonTableHandle table,
            Scan.AtBoundaries scan,
            Constraint constraint,
            ConnectorExpressionEvaluator evaluator)
    {
        ColumnExpressions expressions = new ColumnExpressions(AsOfFilter::isAsOf, constraint, session, evaluator);
        return AskedInstants.of(scan.boundaries(session), domain(table), instant ->
                expressions.isEmpty() || expressions.mayHold(_ -> NullableValue.of(TYPE, packDateTimeWithZone(instant, session.getTimeZoneKey()))));
    }

    static Domain domain(PaimonTableHandle table)
    {
        return table.filter().isNone() ? Domain.none(TYPE) : table.filter().getDomain(table.columns().getLast(), TYPE);
    }

    private ValueSet bounds(ConnectorExpression condition)
    {
        if (!(condition instanceof Call call)) {
            return ValueSet.all(TYPE);
        }
        FunctionName name = call.getFunctionName();
        List<ConnectorExpression> arguments = call.getArguments();
        if (name.equals(AND_FUNCTION_NAME)) {
            return arguments.stream().map(this::bounds).reduce(ValueSet.all(TYPE), ValueSet::intersect);
        }
        if (name.equals(OR_FUNCTION_NAME)) {
            return ValueSet.none(TYPE).union(arguments.stream().map(this::bounds).toList());
        }
        if (name.equals(LESS_THAN_OPERATOR_FUNCTION_NAME) || name.equals(LESS_THAN_OR_EQUAL_OPERATOR_FUNCTION_NAME)) {
            return ordered(arguments.getFirst(), arguments.getLast());
        }
        if (name.equals(GREATER_THAN_OPERATOR_FUNCTION_NAME) || name.equals(GREATER_THAN_OR_EQUAL_OPERATOR_FUNCTION_NAME)) {
            return ordered(arguments.getLast(), arguments.getFirst());
        }
        if (name.equals(EQUAL_OPERATOR_FUNCTION_NAME)) {
            return between(arguments.getFirst(), arguments.getLast(), arguments.getLast());
        }
        if (name.equals(BETWEEN_FUNCTION_NAME)) {
            return between(arguments.getFirst(), arguments.get(1), arguments.getLast());
        }
        if (name.equals(IN_PREDICATE_FUNCTION_NAME)
                && arguments.getLast() instanceof Call list && list.getFunctionName().equals(ARRAY_CONSTRUCTOR_FUNCTION_NAME)) {
            return ValueSet.none(TYPE).union(list.getArguments().stream().map(item -> between(arguments.getFirst(), item, item)).toList());
        }
        return ValueSet.all(TYPE);
    }

    private ValueSet between(ConnectorExpression value, ConnectorExpression least, ConnectorExpression greatest)
    {
        return ordered(least, value).intersect(ordered(value, greatest));
    }

    private ValueSet ordered(ConnectorExpression lesser, ConnectorExpression greater)
    {
        Optional<Range> upTo = drift(lesser).flatMap(drift -> time(greater).map(time -> Range.lessThanOrEqual(TYPE, pack(time.plus(drift)))));
        Optional<Range> from = drift(greater).flatMap(drift -> time(lesser).map(time -> Range.greaterThanOrEqual(TYPE, pack(time.minus(drift)))));
        return ValueSet.ofRanges(upTo.or(() -> from).orElse(Range.all(TYPE)));
    }

    /**
     * If an expression is the column or a rounding of it, the most that the two can differ by. A local time is taken as one in UTC.
     */
    private Optional<Duration> drift(ConnectorExpression expression)
    {
        if (expression instanceof Variable variable) {
            return Optional.of(Duration.ZERO).filter(_ -> variables.get(variable.getName()) instanceof PaimonColumnHandle column && isAsOf(column));
        }
        if (!(expression instanceof Call call) || call.getFunctionName().getCatalogSchema().isPresent()) {
            return Optional.empty();
        }
        List<ConnectorExpression> arguments = call.getArguments();
        if (call.getFunctionName().equals(CAST_FUNCTION_NAME)) {
            return switch (call.getType()) {
                case TimestampWithTimeZoneType _ when arguments.getFirst().getType() instanceof TimestampWithTimeZoneType -> drift(arguments.getFirst())
                        .map(drift -> drift.plusSeconds(1));
                case TimestampWithTimeZoneType _, TimestampType _, DateType _ -> drift(arguments.getFirst()).map(LOCAL_DAY::plus);
                default -> Optional.empty();
            };
        }
        return switch (call.getFunctionName().getName()) {
            case "at_timezone" -> drift(arguments.getFirst());
            case "date" -> drift(arguments.getFirst()).map(LOCAL_DAY::plus);
            case "year" -> drift(arguments.getFirst()).map(truncation("year")::plus);
            case "date_trunc" -> arguments.getFirst() instanceof Constant unit && unit.getValue() instanceof Slice text
                    ? drift(arguments.getLast()).map(truncation(text.toStringUtf8())::plus)
                    : Optional.empty();
            default -> Optional.empty();
        };
    }

    private static Duration truncation(String unit)
    {
        return LOCAL_DAY.plusDays(LONGER_UNITS.getOrDefault(unit.toLowerCase(ENGLISH), 0));
    }

    // A number can only be what year() is compared with
    private static Optional<Instant> time(ConnectorExpression expression)
    {
        if (!(expression instanceof Constant constant) || constant.getValue() == null) {
            return Optional.empty();
        }
        return switch (constant.getType()) {
            case TimestampWithTimeZoneType _, TimestampType _ -> Optional.of(Instants.toInstant(constant.getType(), constant.getValue()));
            case DateType _ -> Optional.of(Instant.EPOCH.plus(Duration.ofDays((long) constant.getValue())));
            case BigintType _ -> Optional.of(Year.of(Math.clamp((long) constant.getValue(), -100_000, 100_000))
                    .atDay(1).atStartOfDay().toInstant(ZoneOffset.UTC));
            default -> Optional.empty();
        };
    }

    private static long pack(Instant time)
    {
        return packDateTimeWithZone(Math.clamp(time.toEpochMilli(), -LIMIT_MILLIS, LIMIT_MILLIS), UTC_KEY);
    }
}
