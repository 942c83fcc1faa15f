package dev.tidemark.format.type;

import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType.Atomic;

import java.util.OptionalInt;

/**
 * Which changes of type lose nothing. Paimon permits more than these, and a caller may allow fewer: SQL does not change
 * a DECIMAL to a DOUBLE, and ingest does not change a number to text.
 */
@Internal
public final class LosslessChanges
{
    // A decimal number with at most this many digits is printed again as it was written
    private static final int FLOAT_DIGITS = 6;
    private static final int DOUBLE_DIGITS = 15;

    private LosslessChanges() {}

    /**
     * Whether every value of one type is also a value of the other. Nullability is not compared.
     */
    public static boolean isLossless(Atomic from, Atomic to)
    {
        return switch (from.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT, DECIMAL -> holdsNumbers(from, to);
            case FLOAT -> to.kind() == TypeKind.FLOAT || to.kind() == TypeKind.DOUBLE;
            case CHAR -> (to.kind() == TypeKind.CHAR || to.kind() == TypeKind.VARCHAR) && to.size() >= from.size();
            // A longer BINARY would append zeros
            case BINARY -> to.kind() == TypeKind.VARBINARY && to.size() >= from.size();
            default -> to.kind() == from.kind() && to.size() >= from.size();
        };
    }

    /**
     * The most digits that a value has before the point; empty unless the type is an integer or a DECIMAL.
     */
    public static OptionalInt integerDigits(Atomic type)
    {
        return switch (type.kind()) {
            case TINYINT -> OptionalInt.of(3);
            case SMALLINT -> OptionalInt.of(5);
            case INT -> OptionalInt.of(10);
            case BIGINT -> OptionalInt.of(19);
            case DECIMAL -> OptionalInt.of(type.size() - type.scale());
            default -> OptionalInt.empty();
        };
    }

    private static boolean holdsNumbers(Atomic from, Atomic to)
    {
        int digits = integerDigits(from).orElseThrow();
        boolean integer = from.kind() != TypeKind.DECIMAL;
        return switch (to.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT -> integer && digits <= integerDigits(to).orElseThrow();
            case DECIMAL -> digits <= integerDigits(to).orElseThrow() && from.scale() <= to.scale();
            case FLOAT -> digits + from.scale() <= FLOAT_DIGITS;
            case DOUBLE -> digits + from.scale() <= DOUBLE_DIGITS;
            case VARCHAR -> integer && "-".length() + digits <= to.size();
            default -> false;
        };
    }
}
