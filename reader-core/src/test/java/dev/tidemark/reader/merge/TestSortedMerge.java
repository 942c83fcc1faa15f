package dev.tidemark.reader.merge;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Each case draws the files of a bucket, oldest first, over the columns {@code k a g}. It is merged with every batch size,
 * in parts, and again from its alignment.
 */
final class TestSortedMerge
{
    private static final List<Field> COLUMNS = schema("").fields();
    private static final String GROUPED = "merge-engine=partial-update fields.g.sequence-group=a";
    private static final String SUMMED = "merge-engine=aggregation fields.a.aggregate-function=sum";

    @Test
    void testDeduplicate()
    {
        String files =
                """
                L5: +I 1 10 _ | +I 2 20 _ | +I 3 30 _ | +I 5 50 _
                L0:             +U 2 21 _ | -D 3 30 _ | -D 4 _ _
                L0:             +U 2 22 _ |                         +I 6 60 _
                """;
        assertMerge("", files, "1 10 _ | 2 22 _ | 5 50 _ | 6 60 _");
        assertMerge("ignore-delete=true", files, "1 10 _ | 2 22 _ | 3 30 _ | 5 50 _ | 6 60 _");
        assertMerge("merge-engine=first-row ignore-delete=true", files, "1 10 _ | 2 20 _ | 3 30 _ | 5 50 _ | 6 60 _");
        assertThatThrownBy(() -> assertMerge("merge-engine=first-row", files, "")).hasMessageContaining("ignore-delete");
    }

    @Test
    void testInterleavedSequenceNumbers()
    {
        assertMerge(
                "",
                """
                L0: +I 1 10 _ @1 | +I 2 20 _ @4
                L0: +I 1 11 _ @2 | +I 2 21 _ @3
                """,
                "1 11 _ | 2 20 _");
    }

    @Test
    void testSequenceField()
    {
        String files =
                """
                L0: +I 1 10 5 | +I 2 20 5 | +I 3 30 5 | +I 4 40 5
                L0: +I 1 11 4 | +I 2 21 5 | +I 3 31 _ | -D 4 41 4
                """;
        assertMerge("sequence.field=g", files, "1 10 5 | 2 21 5 | 3 30 5 | 4 40 5");
        assertMerge("sequence.field=g sequence.field.sort-order=descending", files, "1 11 4 | 2 21 5 | 3 30 5");
    }

    @Test
    void testDeletionVectors()
    {
        assertMerge(
                SUMMED,
                """
                L5: !+I 1 10 _ | !+I 2 20 _ | +I 3 30 _
                L0:               +I 2 1 _  | +I 3 1 _
                """,
                "2 1 _ | 3 31 _");
    }

    @Test
    void testLookupTableUsesOneLevelAboveZero()
    {
        String files =
                """
                L5: +I 1 10 _
                L4: +I 1 11 _
                L0: +I 1 2 _
                """;
        assertMerge(SUMMED + " force-lookup=true", files, "1 13 _");
        assertMerge(SUMMED, files, "1 23 _");
    }

    @Test
    void testUpdateBeforeRetractsLikeADelete()
    {
        String files =
                """
                L0: +I 1 10 _ | +I 2 20 _
                L0: -U 1 10 _ | -U 2 20 _
                L0:             +U 2 21 _
                """;
        assertMerge("", files, "2 21 _");
        assertMerge("ignore-delete=true", files, "1 10 _ | 2 21 _");
        assertMerge(SUMMED, files, "1 0 _ | 2 21 _");
    }

    @Test
    void testPartialUpdate()
    {
        String files =
                """
                L5: +I 1 10 _ | +I 2 20 2 | +I 3 _ _ | +I 4 40 4
                L0: +I 1 _ 1  | +I 2 21 _ | +I 3 _ _ | -D 4 41 5
                """;
        assertMerge("merge-engine=partial-update ignore-delete=true", files, "1 10 1 | 2 21 2 | 3 _ _ | 4 40 4");
        assertMerge("merge-engine=partial-update ignore-delete=true sequence.field=g", files, "1 10 1 | 2 20 2 | 3 _ _ | 4 40 4");
    }

    @Test
    void testAggregateOfASequenceGroup()
    {
        // Key 1 gets a newer record, key 2 an older one, key 3 one without a sequence value, and key 4 an older retraction
        String files =
                """
                L0: +I 1 10 5 | +I 2 10 5 | +I 3 10 5 | +I 4 10 5
                L0: +I 1 1 6  | +I 2 1 4  | +I 3 1 _  | -D 4 1 4
                """;
        String function = GROUPED + " fields.a.aggregate-function=";
        assertMerge(function + "sum", files, "1 11 6 | 2 11 5 | 3 10 5 | 4 9 5");
        assertMerge(function + "sum fields.a.ignore-retract=true", files, "1 11 6 | 2 11 5 | 3 10 5 | 4 10 5");
        assertMerge(function + "last_value fields.a.ignore-retract=true", files, "1 1 6 | 2 10 5 | 3 10 5 | 4 10 5");
    }

    @Test
    void testFunctionsThatPickAnInput()
    {
        String files =
                """
                L0: +I 1 5 _ | +I 2 _ _ | +I 3 5 _
                L0: +I 1 9 _ | +I 2 7 _ | +I 3 6 _
                L0: +I 1 2 _ | +I 2 8 _ | +I 3 _ _
                """;
        String function = "merge-engine=aggregation fields.a.aggregate-function=";
        assertMerge(function + "min", files, "1 2 _ | 2 7 _ | 3 5 _");
        assertMerge(function + "max", files, "1 9 _ | 2 8 _ | 3 6 _");
        assertMerge(function + "first_value", files, "1 5 _ | 2 _ _ | 3 5 _");
        assertMerge(function + "first_non_null_value", files, "1 5 _ | 2 7 _ | 3 5 _");
        assertMerge(function + "last_value", files, "1 2 _ | 2 8 _ | 3 _ _");
        assertMerge(function + "last_non_null_value", files, "1 2 _ | 2 8 _ | 3 6 _");
        assertMerge("merge-engine=aggregation", files, "1 2 _ | 2 8 _ | 3 6 _");
    }

    @Test
    void testRetractedPick()
    {
        String files =
                """
                L0: +I 1 5 _ | +I 2 5 _
                L0: -D 1 5 _ | -D 2 _ _
                """;
        String function = "merge-engine=aggregation fields.a.aggregate-function=";
        assertMerge(function + "last_value", files, "1 _ _ | 2 _ _");
        assertMerge(function + "last_non_null_value", files, "1 _ _ | 2 5 _");
        assertMerge(function + "max fields.a.ignore-retract=true", files, "1 5 _ | 2 5 _");
    }

    @Test
    void testSequenceGroup()
    {
        assertMerge(
                GROUPED,
                """
                L0: +I 1 10 5 | +I 2 20 5 | +I 3 30 5 | +I 4 40 _ | +I 5 50 _ | +I 6 60 5
                L0: +I 1 _ 5  | +I 2 21 4 | +I 3 31 _ |             +I 5 _ _  | -D 6 60 6
                """,
                "1 _ 5 | 2 20 5 | 3 30 5 | 4 40 _ | 5 _ _ | 6 _ 6");
    }

    @Test
    void testGroupOfOneSource()
    {
        assertMerge(
                GROUPED,
                """
                L0: +I 1 _ _ | +I 2 _ _  | +I 3 _ _
                L0:            +I 2 20 1 |            +I 4 _ 1
                """,
                "1 _ _ | 2 20 1 | 3 _ _ | 4 _ 1");
    }

    @Test
    void testDeleteResetsToItsOwnValues()
    {
        String files =
                """
                L0: +I 1 5 5 | +I 2 5 5 | +I 3 5 5
                L0: -D 1 6 6 | -D 2 6 6 | -D 3 6 4
                L0: +I 1 7 _
                """;
        assertMerge("merge-engine=partial-update partial-update.remove-record-on-delete=true", files, "1 7 6");
        assertMerge(GROUPED + " partial-update.remove-record-on-sequence-group=g", files, "1 6 6 | 3 5 5");
        assertThatThrownBy(() -> assertMerge("merge-engine=partial-update", files, "")).hasMessageContaining("partial-update.remove-record-on-delete");
    }

    @Test
    void testRetractedSum()
    {
        String files =
                """
                L0: +I 1 5 _ | -D 2 1 _ | -D 3 1 _ | +I 4 5 _
                L0: -D 1 5 _ | -D 2 1 _ |            -D 4 5 _
                L0:                                  +I 4 7 _
                """;
        assertMerge(SUMMED, files, "1 0 _ | 2 -2 _ | 4 7 _");
        assertMerge(SUMMED + " aggregation.remove-record-on-delete=true", files, "4 12 _");
        assertThatThrownBy(() -> assertMerge("merge-engine=aggregation fields.a.aggregate-function=max", files, ""))
                .hasMessageContaining("fields.a.ignore-retract");
    }

    @Test
    void testSumOverflow()
    {
        assertThatThrownBy(() -> assertMerge(SUMMED, "L0: +I 1 9223372036854775807 _\nL0: +I 1 1 _", "")).hasMessageContaining("column 'a' overflows bigint");
    }

    @Test
    void testBuffer()
    {
        DrawnFile records = DrawnFile.parse(COLUMNS, "L0: +I 3 1 _ | +I 1 2 _ | +I 3 4 7 | -U 3 1 _ | +I 2 _ _").getFirst();
        MergedBatch batch = SortedMerge.ofRecords(
                schema(SUMMED), records.layout(), new Page(records.layout().stream().map(records::block).toArray(Block[]::new)), _ -> {});
        assertThat(draw(batch, batch.liveKeys(false))).containsExactly("1 2 _", "2 _ _", "3 4 7");
        assertThat(batch.sortedRecords()).containsExactly(1, 4, 0, 2, 3);
    }

    private static void assertMerge(String options, String drawing, String expected)
    {
        TableSchema schema = schema(options);
        List<DrawnFile> files = DrawnFile.parse(COLUMNS, drawing).reversed();
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        for (int batchRows = 1; batchRows <= 7; batchRows++) {
            int parts = 1 + batchRows % 3;
            List<String> merged = new ArrayList<>();
            List<String> replayed = new ArrayList<>();
            for (int part = 0; part < parts; part++) {
                Alignment alignment = new Alignment();
                MergeScope scope = new MergeScope(KeyRange.part(schema.trimmedKey(), files, part, parts, memory), TupleDomain.all(), batchRows);
                try (SortedMerge merge = new SortedMerge(schema, files, COLUMNS, scope, memory)) {
                    for (MergedBatch batch = merge.next(); batch != null; batch = merge.next()) {
                        merged.addAll(draw(batch, batch.liveKeys(false)));
                        alignment.add(batch, batch.liveKeys(false));
                    }
                }
                try (AlignedMerge merge = new AlignedMerge(schema, files, COLUMNS, alignment, memory)) {
                    for (AlignedMerge.Aligned next = merge.next(); next != null; next = merge.next()) {
                        replayed.addAll(draw(next.batch(), next.liveKeys()));
                    }
                }
            }
            assertThat(String.join(" | ", merged)).isEqualTo(expected);
            assertThat(replayed).isEqualTo(merged);
            assertThat(memory.getBytes()).isZero();
        }
    }

    private static List<String> draw(MergedBatch batch, int[] liveKeys)
    {
        List<Block> blocks = IntStream.range(0, COLUMNS.size()).mapToObj(batch::column).toList();
        return (liveKeys == null ? IntStream.range(0, batch.keyCount()) : IntStream.of(liveKeys))
                .mapToObj(key -> blocks.stream()
                        .map(block -> block.isNull(key) ? "_" : String.valueOf(BIGINT.getLong(block, key)))
                        .collect(joining(" ")))
                .toList();
    }

    private static TableSchema schema(String options)
    {
        return Definitions.schema("k,a,g", ("primary-key=k " + options).split(" "));
    }
}
