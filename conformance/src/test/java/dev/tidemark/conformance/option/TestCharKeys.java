package dev.tidemark.conformance.option;

import com.google.common.base.Strings;
import dev.tidemark.cli.Tidemark;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.changes.KeyLookup;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.type.IntegerType.INTEGER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

/**
 * Spark fills a CHAR with blanks before Paimon sees it, and Flink does not. Paimon's library stands in for both.
 */
final class TestCharKeys
{
    private static final String COLUMNS = "k CHAR(5), p CHAR(3), v INT";

    @TestFactory
    Stream<DynamicTest> testStatementsMeetPaddedKeys()
    {
        return Stream.of(
                        "primary-key=k bucket=7",
                        "primary-key=k,p partition=p bucket=-1 dynamic-bucket.target-row-num=2",
                        "primary-key=k,p partition=p bucket=7 file.format=orc",
                        "primary-key=k bucket=-1 dynamic-bucket.target-row-num=2 file.format=orc",
                        "primary-key=k,p bucket=3 bucket-key=p merge-engine=partial-update")
                .map(options -> dynamicTest(options, () -> {
                    String name = "padded_" + Integer.toHexString(options.hashCode());
                    PaimonTable table = PAIMON.create(name, COLUMNS, options.split(" "))
                            .commit(Stream.of("a", "b", "c", "d", "e").map(key -> insert(pad(key), "x  ", 1)).toList());
                    SQL.run("INSERT INTO %s VALUES ('a', 'x', 2), ('f', 'x', 2), ('g', 'y', 2)", name);
                    assertThat(SQL.run("UPDATE %s SET v = 3 WHERE k = 'b'", name)).isEqualTo(1);
                    assertThat(SQL.run("DELETE FROM %s WHERE k = 'c'", name)).isEqualTo(1);
                    SQL.run(
                            """
                            MERGE INTO %s t USING (VALUES (CHAR 'e'), (CHAR 'h')) s(k) ON t.k = s.k
                            WHEN MATCHED THEN UPDATE SET v = 4 WHEN NOT MATCHED THEN INSERT VALUES (s.k, 'x', 4)
                            """,
                            name);
                    assertRows(table, "a x 2", "b x 3", "d x 1", "e x 4", "f x 2", "g y 2", "h x 4");

                    // Spark finds the keys that were updated, and those that are new
                    table.commit(insert(pad("b"), "x  ", 5), insert(pad("f"), "x  ", 5), insert(pad("g"), "y  ", 5));
                    assertRows(table, "a x 2", "b x 5", "d x 1", "e x 4", "f x 5", "g y 5", "h x 4");

                    SQL.run("ALTER TABLE %s EXECUTE optimize", name);
                    SQL.run("INSERT INTO %s VALUES ('a', 'x', 6), ('b', 'x', 6), ('h', 'x', 6)", name);
                    SQL.run("DELETE FROM %s WHERE k = 'd'", name);
                    assertRows(table, "a x 6", "b x 6", "e x 4", "f x 5", "g y 5", "h x 6");
                }));
    }

    @Test
    void testKeyThatMovesBetweenPartitions()
    {
        PaimonTable table = PAIMON.create("padded_moves", COLUMNS, "primary-key=k", "partition=p", "bucket=-1", "owner=spark");
        SQL.run("INSERT INTO padded_moves VALUES ('a', 'x', 1), ('b', 'x', 1)");
        SQL.run("INSERT INTO padded_moves VALUES ('a', 'y', 2)");
        assertThat(table.rows()).containsExactlyInAnyOrder(row(pad("a"), "y  ", 2), row(pad("b"), "x  ", 1));
    }

    @Test
    void testEachKeyKeepsItsSpellingInALargeWrite()
    {
        PaimonTable table = PAIMON.create("padded_mixed", COLUMNS, "primary-key=k", "bucket=3")
                .commit(IntStream.range(0, 3000).mapToObj(key -> insert(key % 100 == 50 ? String.valueOf(key) : pad(String.valueOf(key)), "x", 1)).toList());
        SQL.run("INSERT INTO padded_mixed SELECT CAST(CAST(n AS varchar) AS char(5)), 'x', 2 FROM UNNEST(sequence(0, 3999)) t(n)");
        assertThat(table.rows()).hasSize(4000).contains(row("50", "x", 2), row("51   ", "x", 2), row("3999 ", "x", 2)).allMatch(values -> values.getLast()
                .equals(2L));
    }

    @Test
    void testBareKeysStayBare()
    {
        PaimonTable table = PAIMON.create("bare_keys", COLUMNS, "primary-key=k", "bucket=3", "owner=spark").commit(insert("a", "x", 1));
        SQL.run("INSERT INTO bare_keys SELECT CAST(CAST(n AS varchar) AS char(5)), 'x', 2 FROM UNNEST(sequence(1, 2000)) t(n) UNION ALL "
                + "VALUES (CHAR 'a', 'x', 2)");
        assertThat(table.rows()).hasSize(2001).contains(row("a", "x", 2), row("7", "x", 2));
    }

    @Test
    void testPartitionsAndBucketsWithoutAKey()
    {
        PaimonTable partitioned = PAIMON.create("padded_partitions", COLUMNS, "partition=p").commit(insert("a", "x  ", 1), insert("b", "y  ", 1));
        SQL.with("insert_existing_partitions_behavior", "OVERWRITE").run("INSERT INTO padded_partitions VALUES ('c', 'x', 2), ('d', 'z', 2)");
        SQL.run("UPDATE padded_partitions SET v = 3 WHERE k = 'b'");
        assertThat(partitioned.rows()).containsExactlyInAnyOrder(row("b", "y  ", 3), row("c", "x  ", 2), row("d", "z  ", 2));

        PaimonTable bucketed = PAIMON.create("padded_buckets", COLUMNS, "bucket=7", "bucket-key=k").commit(insert(pad("a"), "x", 1));
        SQL.run("INSERT INTO padded_buckets VALUES ('a', 'x', 2)");
        assertThat(bucketed.rows()).containsExactlyInAnyOrder(row(pad("a"), "x", 1), row(pad("a"), "x", 2));
        assertThat(SQL.value("SELECT count(DISTINCT bucket) FROM \"padded_buckets$files\"")).isEqualTo(1L);
    }

    @Test
    void testRescaleOfOrcKeepsKeysWhereSparkLooks()
    {
        PaimonTable table = PAIMON.create("padded_rescaled", COLUMNS, "primary-key=k", "bucket=2", "file.format=orc")
                .commit(IntStream.range(10, 30).mapToObj(key -> insert(pad(String.valueOf(key)), "x", 1)).toList());
        SQL.run("ALTER TABLE padded_rescaled EXECUTE rescale(3)");
        table.commit(IntStream.range(10, 30).mapToObj(key -> insert(pad(String.valueOf(key)), "x", 2)).toList());
        assertThat(table.rows()).hasSize(20).allMatch(values -> values.getLast().equals(2L));
    }

    @Test
    void testLookupAndIngest(@TempDir Path folder)
            throws IOException
    {
        PaimonTable table = PAIMON.create("padded_loads", COLUMNS, "primary-key=k", "bucket=7")
                .commit(insert(pad("a"), "x", 1), insert(pad("b"), "x", 1), insert("c", "x", 1));
        KeyLookup lookup = new KeyLookup(table.tidemark(), Version.LATEST);
        for (String key : List.of("a", pad("a"), "c", pad("c"))) {
            assertThat(lookup.find(List.of(utf8Slice(key))).map(page -> INTEGER.getInt(page.getBlock(2), 0))).as(key).contains(1);
        }

        Path events = Files.writeString(
                folder.resolve("events.jsonl"),
                """
                {"op":"u","after":{"k":"a","p":"x","v":2}}
                {"op":"d","before":{"k":"b"}}
                {"op":"u","after":{"k":"c    ","p":"x","v":2}}
                """);
        StringWriter log = new StringWriter();
        int status = Tidemark.commandLine().setOut(new PrintWriter(log)).setErr(new PrintWriter(log))
                .execute("ingest", "--warehouse", PAIMON.root().toString(), "--table", "test.padded_loads", "--format", "debezium-json", events.toString());
        assertThat(status).as(log.toString()).isZero();
        assertThat(table.rows()).containsExactlyInAnyOrder(row(pad("a"), "x", 2), row("c", "x", 2));
    }

    private static void assertRows(PaimonTable table, String... expected)
    {
        for (List<List<Object>> rows : List.of(table.rows(), SQL.rows("SELECT * FROM %s", table.name()))) {
            List<String> texts = new ArrayList<>();
            rows.forEach(values -> texts.add("%s %s %s".formatted(values.get(0).toString().strip(), values.get(1).toString().strip(), values.get(2))));
            assertThat(texts).containsExactlyInAnyOrder(expected);
        }
    }

    private static String pad(String key)
    {
        return Strings.padEnd(key, 5, ' ');
    }
}
