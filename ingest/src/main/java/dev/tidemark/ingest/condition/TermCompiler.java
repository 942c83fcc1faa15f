package dev.tidemark.ingest.condition;

import com.google.common.collect.Lists;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.condition.Term.Value;
import io.trino.spi.TrinoException;
import io.trino.spi.type.Type;
import io.trino.sql.tree.ArithmeticBinaryExpression;
import io.trino.sql.tree.ArithmeticUnaryExpression;
import io.trino.sql.tree.BetweenPredicate;
import io.trino.sql.tree.BooleanTestPredicate;
import io.trino.sql.tree.ComparisonPredicate;
import io.trino.sql.tree.ComparisonPredicate.Operator;
import io.trino.sql.tree.DereferenceExpression;
import io.trino.sql.tree.DistinctFromPredicate;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.GenericLiteral;
import io.trino.sql.tree.Identifier;
import io.trino.sql.tree.InListExpression;
import io.trino.sql.tree.InPredicate;
import io.trino.sql.tree.IsNullPredicate;
import io.trino.sql.tree.Literal;
import io.trino.sql.tree.LogicalExpression;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NotExpression;
import io.trino.sql.tree.Predicated;
import io.trino.sql.tree.SearchedCaseExpression;
import io.trino.sql.tree.SimpleCaseExpression;
import org.joda.time.DateTimeZone;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.TYPE_MISMATCH;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Locale.ENGLISH;
import static java.util.stream.Collectors.joining;

/**
 * Turns a parsed expression into a {@link Term} under SQL's logic of three values, and refuses whatever it does not know.
 *
 * @param inNamedTypes see {@link Columns#find}
 */
record TermCompiler(Columns columns, boolean inNamedTypes, DateTimeZone zone)
{
    private record Operands(CommonType type, List<Value> values) {}

    Value truth(Expression expression)
    {
        Term term = term(expression);
        if (!term.type().orElse(BOOLEAN).equals(BOOLEAN)) {
            throw error(TYPE_MISMATCH, "%s needs true or false, but %s is %s in table %s", Setting.BECOMES, expression, term.typeName(), columns.table());
        }
        return term.value();
    }

    private Term term(Expression expression)
    {
        return switch (expression) {
            case Identifier _, DereferenceExpression _ -> columns.find(Setting.BECOMES, path(expression), inNamedTypes);
            case Literal literal -> Literals.of(literal).orElseThrow(() -> refusal(literal, literal));
            case ArithmeticUnaryExpression signed -> Optional.of(signed.getValue())
                    .filter(number -> number instanceof Literal || number instanceof ArithmeticUnaryExpression)
                    .flatMap(number -> Literals.negate(term(number)))
                    .flatMap(negated -> signed.getSign() == ArithmeticUnaryExpression.Sign.MINUS ? Optional.of(negated) : Literals.negate(negated))
                    .orElseThrow(() -> refusal(signed, signed));
            case NotExpression not -> Term.truth(negated(true, truth(not.getValue())));
            case LogicalExpression logic -> Term.truth(
                    joined(logic.getOperator() == LogicalExpression.Operator.OR, logic.getTerms().stream().map(this::truth).toList()));
            case Predicated test -> Term.truth(predicate(test));
            default -> throw refusal(expression, expression);
        };
    }

    private Value predicate(Predicated whole)
    {
        Expression subject = whole.getValue();
        return switch (whole.getPredicate()) {
            case ComparisonPredicate comparison -> compared(operands(whole, List.of(subject, comparison.getRight())), comparison.getOperator(), 1);
            case BetweenPredicate between -> {
                Operands operands = operands(whole, List.of(subject, between.getMin(), between.getMax()));
                Value within = between(operands, 1, 2);
                yield negated(between.isNegated(), between.isSymmetric() ? joined(true, List.of(within, between(operands, 2, 1))) : within);
            }
            case InPredicate in -> {
                if (!(in.getValueList() instanceof InListExpression list)) {
                    throw refusal(in.getValueList(), whole);
                }
                Operands operands = operands(whole, Lists.asList(subject, list.getValues().toArray(Expression[]::new)));
                List<Value> equalities = new ArrayList<>();
                for (int item = 1; item < operands.values().size(); item++) {
                    equalities.add(compared(operands, Operator.EQUAL, item));
                }
                yield negated(in.isNegated(), joined(true, equalities));
            }
            case DistinctFromPredicate distinct -> negated(!distinct.isNegated(), identical(operands(whole, List.of(subject, distinct.getRight()))));
            case IsNullPredicate isNull -> {
                Value value = term(subject).value();
                yield negated(isNull.isNegated(), (page, position) -> value.of(page, position) == null);
            }
            case BooleanTestPredicate test -> {
                Value value = truth(subject);
                Boolean wanted = switch (test.getTruthValue()) {
                    case TRUE -> Boolean.TRUE;
                    case FALSE -> Boolean.FALSE;
                    case UNKNOWN -> null;
                };
                yield negated(test.isNegated(), (page, position) -> Objects.equals(value.of(page, position), wanted));
            }
            default -> throw refusal(whole.getPredicate(), whole);
        };
    }

    // All operands of one predicate are compared in one type
    private Operands operands(Expression whole, List<Expression> expressions)
    {
        List<Term> terms = expressions.stream().map(this::term).toList();
        List<CommonType> types = terms.stream()
                .flatMap(term -> term.type().stream())
                .map(type -> CommonType.of(type).orElseThrow(() -> unsupported(
                        "%s does not support comparing a value of type %s: %s. Compare a field of a row, or use IS NULL",
                        Setting.BECOMES,
                        type.getDisplayName(),
                        whole)))
                .toList();
        if (types.stream().map(CommonType::family).distinct().count() > 1) {
            String names = terms.stream().map(Term::typeName).distinct().collect(joining(" with "));
            String advice = types.contains(CommonType.TIMESTAMP) || types.contains(CommonType.INSTANT) || types.contains(CommonType.TIME)
                    ? "Write a time with its type, as in DATE '2026-03-24' or TIMESTAMP '2026-03-24 14:00:00'"
                    : "Text has single quotes, and a number has none. " + Quoting.ADVICE;
            throw error(TYPE_MISMATCH, "%s cannot compare %s in table %s: %s. %s", Setting.BECOMES, names, columns.table(), whole, advice);
        }
        CommonType common = types.stream().max(Comparator.naturalOrder()).orElse(CommonType.BOOLEAN);
        return new Operands(common, terms.stream().map(term -> converted(term, common)).toList());
    }

    private Value converted(Term term, CommonType common)
    {
        Type type = term.type().orElse(BOOLEAN);
        UnaryOperator<Object> convert = plain -> common.convert(type, plain, zone);
        if (term.value() instanceof Term.Constant(Object plain)) {
            return new Term.Constant(plain == null ? null : convert.apply(plain));
        }
        return (page, position) -> term.value().of(page, position) instanceof Object plain ? convert.apply(plain) : null;
    }

    private static Value between(Operands operands, int least, int greatest)
    {
        return joined(false, List.of(compared(operands, Operator.GREATER_THAN_OR_EQUAL, least), compared(operands, Operator.LESS_THAN_OR_EQUAL, greatest)));
    }

    // The first operand against another
    private static Value compared(Operands operands, Operator operator, int other)
    {
        return (page, position) -> {
            Object left = operands.values().getFirst().of(page, position);
            Object right = operands.values().get(other).of(page, position);
            if (left == null || right == null) {
                return null;
            }
            OptionalInt order = operands.type().compare(left, right);
            return order.isEmpty() ? operator == Operator.NOT_EQUAL : switch (operator) {
                case EQUAL -> order.orElseThrow() == 0;
                case NOT_EQUAL -> order.orElseThrow() != 0;
                case LESS_THAN -> order.orElseThrow() < 0;
                case LESS_THAN_OR_EQUAL -> order.orElseThrow() <= 0;
                case GREATER_THAN -> order.orElseThrow() > 0;
                case GREATER_THAN_OR_EQUAL -> order.orElseThrow() >= 0;
            };
        };
    }

    private static Value identical(Operands operands)
    {
        return (page, position) -> {
            Object left = operands.values().getFirst().of(page, position);
            Object right = operands.values().getLast().of(page, position);
            return left == null || right == null ? left == null && right == null : operands.type().areIdentical(left, right);
        };
    }

    /**
     * @param decisive the truth that settles the whole: true for OR, and false for AND
     */
    private static Value joined(boolean decisive, List<Value> truths)
    {
        return (page, position) -> {
            boolean unknown = false;
            for (Value truth : truths) {
                Object value = truth.of(page, position);
                if (value instanceof Boolean known && known == decisive) {
                    return decisive;
                }
                unknown |= value == null;
            }
            return unknown ? null : Boolean.valueOf(!decisive);
        };
    }

    private static Value negated(boolean negate, Value truth)
    {
        return negate ? (page, position) -> truth.of(page, position) instanceof Boolean known ? Boolean.valueOf(!known) : null : truth;
    }

    private static List<String> path(Expression expression)
    {
        if (expression instanceof DereferenceExpression member && member.getField().isPresent()) {
            List<String> path = new ArrayList<>(path(member.getBase()));
            path.add(member.getField().orElseThrow().getValue());
            return path;
        }
        if (expression instanceof Identifier name) {
            return List.of(name.getValue());
        }
        throw refusal(expression, expression);
    }

    private static TrinoException refusal(Node node, Expression place)
    {
        String name = switch (node) {
            case FunctionCall call -> "the function " + call.getName();
            case ArithmeticBinaryExpression _, ArithmeticUnaryExpression _ -> "arithmetic";
            case SearchedCaseExpression _, SimpleCaseExpression _ -> "CASE";
            case GenericLiteral literal -> "a literal of type " + literal.getType();
            // LikePredicate is LIKE
            default -> node.getClass().getSimpleName().replaceAll("(Expression|Predicate)$", "").replaceAll("(?<=.)(?=[A-Z])", " ").toUpperCase(ENGLISH);
        };
        return unsupported(
                "%s does not support %s: %s. It takes columns and literals, with comparisons, BETWEEN, IN, IS NULL, IS DISTINCT FROM, NOT, AND and OR",
                Setting.BECOMES,
                name,
                place.toString().strip().replaceAll("\\s+", " "));
    }
}
