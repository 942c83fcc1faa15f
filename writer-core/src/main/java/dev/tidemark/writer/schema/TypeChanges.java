package dev.tidemark.writer.schema;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.Atomic;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.evolution.Casts;

import java.util.List;

import static dev.tidemark.format.type.TypeKind.BIGINT;
import static dev.tidemark.format.type.TypeKind.BINARY;
import static dev.tidemark.format.type.TypeKind.CHAR;
import static dev.tidemark.format.type.TypeKind.DECIMAL;
import static dev.tidemark.format.type.TypeKind.DOUBLE;
import static dev.tidemark.format.type.TypeKind.FLOAT;
import static dev.tidemark.format.type.TypeKind.INT;
import static dev.tidemark.format.type.TypeKind.SMALLINT;
import static dev.tidemark.format.type.TypeKind.TIMESTAMP;
import static dev.tidemark.format.type.TypeKind.TIMESTAMP_LTZ;
import static dev.tidemark.format.type.TypeKind.TINYINT;

/**
 * Which types a column may change to.
 */
final class TypeChanges
{
    private static final List<TypeKind> INTEGERS = List.of(TINYINT, SMALLINT, INT, BIGINT);

    private TypeChanges() {}

    static boolean isAllowed(DataType from, Atomic to, boolean allowsNarrowing)
    {
        if (from.withNullable(true).equals(to.withNullable(true))) {
            return true;
        }
        return Casts.find(from, to).isPresent() && (allowsNarrowing || (from instanceof Atomic old && isImplicit(old.kind(), to.kind())));
    }

    // Paimon goes by kind alone, so a shorter length or precision counts as implicit
    private static boolean isImplicit(TypeKind from, TypeKind to)
    {
        return from == to || switch (to) {
            case TINYINT, SMALLINT, INT, BIGINT -> INTEGERS.contains(from) && INTEGERS.indexOf(from) < INTEGERS.indexOf(to);
            case FLOAT -> INTEGERS.contains(from) || from == DECIMAL;
            case DOUBLE, DECIMAL -> INTEGERS.contains(from) || from == DECIMAL || from == FLOAT || from == DOUBLE;
            case VARCHAR -> from == CHAR;
            case VARBINARY -> from == BINARY;
            case DATE, TIME, TIMESTAMP_LTZ -> from == TIMESTAMP;
            case TIMESTAMP -> from == TIMESTAMP_LTZ;
            case BOOLEAN, CHAR, BINARY, VARIANT -> false;
        };
    }
}
