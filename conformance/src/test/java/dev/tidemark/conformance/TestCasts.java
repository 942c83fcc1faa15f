package dev.tidemark.conformance;

import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.reader.evolution.Casts;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import org.apache.paimon.casting.CastExecutor;
import org.apache.paimon.casting.CastExecutors;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every cast between the types here that Paimon has must give what Paimon's gives, or fail where it fails.
 */
final class TestCasts
{
    private static final List<String> TYPES = List.of(
            "BOOLEAN",
            "TINYINT",
            "INT",
            "BIGINT",
            "FLOAT",
            "DOUBLE",
            "DECIMAL(4, 1)",
            "DECIMAL(18, 3)",
            "DECIMAL(30, 10)",
            "STRING",
            "VARCHAR(3)",
            "CHAR(5)",
            "BYTES",
            "BINARY(3)",
            "DATE",
            "TIME(0)",
            "TIME(3)",
            "TIMESTAMP(0)",
            "TIMESTAMP(3)",
            "TIMESTAMP(5)",
            "TIMESTAMP(9)",
            "TIMESTAMP(6) WITH LOCAL TIME ZONE",
            "ARRAY<DATE>",
            "MAP<INT, STRING>",
            "ROW<a DOUBLE, b ARRAY<STRING>>");
    private static final List<String> TEXTS = List.of(
            "Yes",
            "f",
            "12",
            "-7.9",
            "+300",
            "1e3",
            "4294967297",
            "1.55",
            "2026-3-1",
            "2026-03-01 08:09:10.123456789",
            "1969-12-31 23:59:58.75",
            "08:09",
            "08:09:10.5",
            "2026-02-30",
            "x");

    @Test
    @SuppressWarnings("unchecked")
    void testCastsAreThoseOfPaimon(@TempDir Path directory)
    {
        PaimonTable table = new PaimonWarehouse(directory)
                .create("t", IntStream.range(0, TYPES.size()).mapToObj(column -> "c" + column + " " + TYPES.get(column)).collect(Collectors.joining(", ")));
        RowType theirs = table.load().rowType();
        List<Field> ours = table.tidemark().schemas().latest().fields();

        List<String> differences = new ArrayList<>();
        RandomValues random = new RandomValues(Seeds.random());
        int compared = 0;
        for (int from = 0; from < TYPES.size(); from++) {
            for (int to = 0; to < TYPES.size(); to++) {
                org.apache.paimon.types.DataType source = theirs.getTypeAt(from);
                org.apache.paimon.types.DataType target = theirs.getTypeAt(to);
                if (from == to || !(ours.get(to).type() instanceof DataType.Atomic atomic)
                        || !(CastExecutors.resolve(source, target) instanceof CastExecutor<?, ?> executor)) {
                    continue;
                }
                DataType declared = ours.get(from).type();
                Casts.Cast cast = Casts.find(declared, atomic).orElseThrow(() -> new AssertionError("No cast from %s to %s".formatted(source, target)));
                for (Object value : values(source, random)) {
                    Object expected = outcome(
                            () -> PaimonValues.fromPaimon(target, ((CastExecutor<Object, Object>) executor).cast(PaimonValues.toPaimon(source, value))));
                    Object actual = outcome(() -> PlainValues.fromNative(atomic.storedType(), cast.apply(PlainValues.toNative(declared.storedType(), value))));
                    compared++;
                    if (!Objects.equals(expected, actual)) {
                        differences.add("%s %s to %s: %s instead of %s".formatted(source, value, target, actual, expected));
                    }
                }
            }
        }
        assertThat(compared).isGreaterThan(1000);
        assertThat(differences).isEmpty();
    }

    private static List<Object> values(org.apache.paimon.types.DataType type, RandomValues random)
    {
        List<?> extremes = switch (type.toString()) {
            case "STRING" -> TEXTS;
            case "BIGINT" -> List.of(4_294_967_297L);
            case "DOUBLE" -> List.of(-2.9, 1.555, 1e30, Double.NaN);
            case "TIME(3)" -> List.of(LocalTime.parse("01:02:03.040"));
            case "TIMESTAMP(3)", "TIMESTAMP(9)" -> List.of(LocalDateTime.parse("1969-12-30T23:59:58.750"));
            default -> List.of();
        };
        Stream<Object> ordinary = type.toString().contains("CHAR") || type.toString().equals("STRING")
                ? Stream.of("ab", "é1")
                : Stream.generate(() -> random.next(type.copy(false))).limit(6);
        return Stream.concat(ordinary, extremes.stream()).toList();
    }

    private static Object outcome(Supplier<Object> cast)
    {
        try {
            return cast.get();
        }
        catch (RuntimeException _) {
            return "a failure";
        }
    }
}
