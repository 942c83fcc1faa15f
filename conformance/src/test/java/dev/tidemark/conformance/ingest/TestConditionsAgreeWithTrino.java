package dev.tidemark.conformance.ingest;

import dev.tidemark.conformance.ingest.Commands.Result;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.testing.Seeds;
import dev.tidemark.trino.sql.Sql;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.trino.sql.Sql.SQL;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Random conditions on awkward values: {@code tail --becomes} gives the rows of Trino's {@code WHERE}, or both refuse.
 */
@Tag("long")
final class TestConditionsAgreeWithTrino
{
    private static final String ZONE = "Europe/Berlin";
    private static final List<List<Column>> FAMILIES = List.of(
            List.of(
                    new Column("small", "tinyint", "0", "-1", "92", "127"),
                    new Column("big", "bigint", "92", "-1", "16777217", "9007199254740993", "-9223372036854775808"),
                    new Column("price", "decimal(6, 2)", "92.00", "92.01", "0.10", "-1.5", "DECIMAL '0'"),
                    new Column("wide", "decimal(30, 10)", "0.1", "92.0000000001", "9007199254740992.5", "16777216"),
                    // Without NaN and -0, since Trino's IN compares reals by their bits and so disagrees with its own =
                    new Column("single", "real", "REAL '0.1'", "REAL 'Infinity'", "REAL '92.01'", "REAL '16777216'", "REAL '0'"),
                    new Column("\"Heat\"", "double", "1e-1", "DOUBLE 'NaN'", "DOUBLE '-Infinity'", "-0e0", "92.01e0", "9007199254740992e0", "-(1.5)")),
            List.of(
                    new Column("code", "char(4)", "CHAR 'up'", "'up  '", "CHAR 'u'", "''", "U&'up\\0009'"),
                    new Column("longer", "char(6)", "CHAR 'up   '", "'UP'", "U&'up\\0009'"),
                    new Column("\"the status\"", "varchar", "'up'", "'up '", "'it''s'", "U&'\\FF5E'", "U&'\\+01F525'", "VARCHAR ''")),
            List.of(
                    new Column("due", "date", "DATE '2026-03-29'", "DATE '2026-10-25'", "DATE '1969-12-31'"),
                    new Column("seen", "timestamp(3)", "TIMESTAMP '2026-03-29'", "TIMESTAMP '2026-10-25 02:30'", "TIMESTAMP '2026-3-29 0:00:00.001'"),
                    new Column("fine", "timestamp(9)", "TIMESTAMP '2026-03-29 00:00:00.000000001'", "TIMESTAMP '1969-12-31 23:59:59.9999'"),
                    new Column(
                            "sent",
                            "timestamp(6) with time zone",
                            "TIMESTAMP '2026-03-28 23:00:00 UTC'",
                            "TIMESTAMP '2026-10-25 02:30 Europe/Berlin'",
                            "TIMESTAMP '2026-10-25 02:30:00+01:00'",
                            "TIMESTAMP '2026-10-24 18:00:00.000001 America/New_York'")),
            List.of(new Column("shift", "time(3)", "TIME '06:00'", "TIME '06:00:00.001'", "TIME '23:59:59'")),
            List.of(new Column("bytes", "varbinary", "X''", "X'7F'", "X'80'", "X'7F00'")),
            List.of(new Column("running", "boolean", "true", "false")));

    private final Random random = Seeds.random();

    private record Column(String name, String type, String... literals) {}

    @Test
    void testRandomConditions()
    {
        List<Column> columns = FAMILIES.stream().flatMap(List::stream).toList();
        String fields = columns.stream().map(column -> column.name() + " " + column.type()).collect(joining(", "));
        SQL.run("CREATE TABLE conditions (id bigint, %1$s, nested row(%1$s))", fields);
        SQL.run("INSERT INTO conditions VALUES %s", IntStream.range(0, 40)
                .mapToObj(id -> "(%s, %s, CAST(%s AS row(%s)))".formatted(id, values(columns), id % 8 == 0 ? "NULL" : "ROW(" + values(columns) + ")", fields))
                .collect(joining(", ")));

        SoftAssertions softly = new SoftAssertions();
        int telling = 0;
        int count = Seeds.count(600);
        for (int round = 0; round < count; round++) {
            String condition = condition(random.nextInt(3));
            Result result = Commands.run(List.of(
                    "tail", "--warehouse", Sql.ROOT.toString(), "--table", "test.conditions", "--until-end", "--time-zone", ZONE, "--becomes", condition));
            List<Long> wanted;
            try {
                wanted = SQL.inZone(ZONE).rows("SELECT id FROM conditions WHERE %s", condition).stream()
                        .map(row -> ((Number) row.getFirst()).longValue())
                        .toList();
            }
            catch (RuntimeException e) {
                softly.assertThat(result.log()).as("%s: %s", condition, e.getMessage()).contains("cannot compare");
                continue;
            }
            softly.assertThat(result.log()).as(condition).isEmpty();
            softly.assertThat(result.out().lines().map(line -> (Long) Json.object(Topics.parse(line).get("row"), "its row").get("id")).sorted().toList())
                    .as(condition)
                    .isEqualTo(wanted.stream().sorted().toList());
            telling += wanted.isEmpty() || wanted.size() == 40 ? 0 : 1;
        }
        softly.assertAll();
        assertThat(telling).isGreaterThan(count / 3);
    }

    private String values(List<Column> columns)
    {
        return columns.stream().map(column -> "CAST(%s AS %s)".formatted(literal(column), column.type())).collect(joining(", "));
    }

    private String condition(int depth)
    {
        if (depth > 0) {
            return "%s(%s %s %s)".formatted(pick("", "NOT "), condition(depth - 1), pick("AND", "OR"), condition(0));
        }
        List<Column> family = FAMILIES.get(random.nextInt(random.nextInt(4) == 0 ? FAMILIES.size() : 3));
        String subject = random.nextInt(10) == 0 ? operand(family) : name(pick(family));
        String not = pick("", "NOT ");
        return switch (random.nextInt(10)) {
            case 0 -> "%s IS %sNULL".formatted(pick(subject, "nested"), not);
            case 1 -> "%s IS %sDISTINCT FROM %s".formatted(subject, not, operand(family));
            case 2 -> "%s %sBETWEEN %s%s AND %s".formatted(subject, not, pick("", "SYMMETRIC "), operand(family), operand(family));
            case 3, 4 -> "%s %sIN (%s)".formatted(subject, not, Stream.generate(() -> operand(family)).limit(1 + random.nextInt(3)).collect(joining(", ")));
            case 5 -> pick("running", "NOT nested.running", "running IS NOT TRUE", "running IS FALSE", "(big > 1) IS UNKNOWN");
            default -> "%s%s %s %s".formatted(not, subject, pick("=", "<>", "<", "<=", ">", ">="), operand(random.nextInt(20) == 0 ? pick(FAMILIES) : family));
        };
    }

    private String operand(List<Column> family)
    {
        return random.nextInt(4) == 0 ? name(pick(family)) : literal(pick(family));
    }

    private String name(Column column)
    {
        return pick("", "", "NESTED.") + column.name();
    }

    private String literal(Column column)
    {
        return random.nextInt(10) == 0 ? "NULL" : pick(column.literals());
    }

    private String pick(String... choices)
    {
        return pick(List.of(choices));
    }

    private <T> T pick(List<T> choices)
    {
        return choices.get(random.nextInt(choices.size()));
    }
}
