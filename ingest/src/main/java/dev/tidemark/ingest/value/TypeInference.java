package dev.tidemark.ingest.value;

import dev.tidemark.Internal;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.ingest.event.Dialect;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static dev.tidemark.format.type.LosslessChanges.integerDigits;
import static dev.tidemark.format.type.LosslessChanges.isLossless;
import static dev.tidemark.format.type.TypeKind.BIGINT;
import static dev.tidemark.format.type.TypeKind.DECIMAL;
import static dev.tidemark.format.type.TypeKind.DOUBLE;

/**
 * Finds a type for a value whose source declares none, and a type that holds the values of two others.
 */
@Internal
public final class TypeInference
{
    private static final int MAX_PRECISION = 38;
    // No leading zero or sign: 007 and +4930123 are text
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,37})(\\.\\d{1,37})?");
    private static final Pattern DATE_CELL = Pattern.compile("\\d{4}-\\d{2}-\\d{2}");
    private static final Pattern TIMESTAMP_CELL = Pattern.compile("\\d{4}-\\d{2}-\\d{2}[ T]\\d{2}:\\d{2}(:\\d{2}(\\.\\d{1,6})?)?");

    private TypeInference() {}

    public static DataType of(Object value, Dialect dialect)
    {
        return switch (value) {
            case Boolean _ -> DataType.of(TypeKind.BOOLEAN);
            case Long _ -> DataType.of(BIGINT);
            case BigDecimal number when number.scale() != 0 && Numbers.survivesAsDouble(number) -> DataType.of(DOUBLE);
            case BigDecimal number when number.scale() == 0 && number.precision() < 19 -> DataType.of(BIGINT);
            case BigDecimal number -> exact(number);
            case Float _, Double _ -> DataType.of(DOUBLE);
            case byte[] _ -> DataType.BYTES;
            case LocalDate _ -> DataType.of(TypeKind.DATE);
            case Duration _ -> DataType.of(TypeKind.TIME, 3);
            case LocalDateTime _ -> DataType.of(TypeKind.TIMESTAMP, 6);
            case Instant _ -> DataType.of(TypeKind.TIMESTAMP_LTZ, 6);
            case String text when dialect.isText() -> ofCell(text, dialect);
            default -> DataType.STRING;
        };
    }

    /**
     * The narrowest type of the value's own kind, for widening a column that it does not fit.
     */
    public static DataType narrowest(Object value, Dialect dialect, DataType column)
    {
        DataType type = of(value, dialect);
        boolean exactColumn = column instanceof Atomic atomic && integerDigits(atomic).isPresent();
        if (exactColumn && type instanceof Atomic atomic && atomic.kind() == DOUBLE && !(value instanceof Double || value instanceof Float)) {
            return exact(value instanceof BigDecimal number ? number : new BigDecimal(value.toString()));
        }
        return type;
    }

    /**
     * A type that holds every value of both without loss, and reads the stored values of the first as they were.
     */
    public static Optional<DataType> widen(DataType column, DataType other)
    {
        if (!(column instanceof Atomic left) || !(other instanceof Atomic right)) {
            return Optional.empty();
        }
        return widenAtomic(left, right).map(type -> type.withNullable(column.nullable()));
    }

    /**
     * The same for a column that has no stored values yet, which can always fall back on text.
     */
    public static DataType unify(DataType column, DataType other)
    {
        if (column instanceof Atomic left && other instanceof Atomic right) {
            Set<TypeKind> kinds = EnumSet.of(left.kind(), right.kind());
            if (kinds.equals(EnumSet.of(BIGINT, DOUBLE))) {
                return DataType.of(DOUBLE);
            }
            if (kinds.equals(EnumSet.of(TypeKind.DATE, TypeKind.TIMESTAMP))) {
                return DataType.of(TypeKind.TIMESTAMP, 6);
            }
        }
        return widen(column, other).orElse(DataType.STRING);
    }

    /**
     * Types widen within their family: numbers, text or bytes. So a number never becomes text, although that would lose nothing.
     */
    private static Optional<DataType> widenAtomic(Atomic left, Atomic right)
    {
        if (integerDigits(left).isPresent() && integerDigits(right).isPresent()) {
            if (left.kind() != DECIMAL && right.kind() != DECIMAL) {
                return Optional.of(isLossless(right, left) ? left : right);
            }
            int scale = Math.max(left.scale(), right.scale());
            int precision = Math.max(integerDigits(left).orElseThrow(), integerDigits(right).orElseThrow()) + scale;
            return precision <= MAX_PRECISION ? Optional.of(new Atomic(DECIMAL, precision, scale, true)) : Optional.empty();
        }
        if (left.kind() == right.kind()) {
            return Optional.of(left.size() >= right.size() ? left : right);
        }
        TypeKind family = family(left);
        Atomic wider = DataType.of(family, family == DOUBLE ? 0 : Math.max(left.size(), right.size()));
        return family == family(right) && isLossless(left, wider) && isLossless(right, wider) ? Optional.of(wider) : Optional.empty();
    }

    private static TypeKind family(Atomic type)
    {
        return switch (type.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT, DECIMAL, FLOAT -> DOUBLE;
            case CHAR -> TypeKind.VARCHAR;
            case BINARY -> TypeKind.VARBINARY;
            default -> type.kind();
        };
    }

    private static DataType exact(BigDecimal number)
    {
        long scale = Math.max(number.scale(), 0);
        long precision = Math.max((long) number.precision() - number.scale(), 1) + scale;
        return precision <= MAX_PRECISION ? new Atomic(DECIMAL, (int) precision, (int) scale, true) : DataType.STRING;
    }

    private static DataType ofCell(String text, Dialect dialect)
    {
        String number = dialect == Dialect.CONTINENTAL_CELLS ? text.replace(',', '.') : text;
        if (NUMBER.matcher(number).matches()) {
            return of(new BigDecimal(number), dialect);
        }
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            return DataType.of(TypeKind.BOOLEAN);
        }
        if (DATE_CELL.matcher(text).matches()) {
            return DataType.of(TypeKind.DATE);
        }
        return TIMESTAMP_CELL.matcher(text).matches() ? DataType.of(TypeKind.TIMESTAMP, 6) : DataType.STRING;
    }
}
