package dev.tidemark.conformance.write;

import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.type.DataType;
import dev.tidemark.testing.Change;
import dev.tidemark.writer.TestWriteRules;
import dev.tidemark.writer.WrittenTable;
import io.airlift.slice.Slices;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.util.List;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The writer's own tests with Paimon as a second reader, and the rules that only Paimon can judge.
 */
final class TestWriteRulesWithPaimon
        extends TestWriteRules
{
    @Test
    void testStatisticsAreThoseOfPaimon()
    {
        WrittenTable table = create(
                "k STRING, a INT, b STRING, c BYTES, d DECIMAL(30, 2), e DOUBLE, f INT",
                "primary-key=k bucket=1 write-only=true metadata.stats-mode=truncate(3) fields.f.stats-mode=none");
        Change[] changes = {
                insert("k".repeat(200), 5, "ab\uD7FFz", Slices.wrappedBuffer(new byte[] {1, -1, -1, 7}), new BigDecimal("-1.50"), 2.5, 1),
                delete("a", null, "aaaa", null, new BigDecimal("7.00"), -1.0, 2),
        };
        table.write(changes);
        PaimonTable.of(table).commit(changes);
        DataFile ours = table.files().getFirst().file();
        DataFile theirs = table.files().getLast().file();
        assertThat(ours).usingRecursiveComparison()
                .comparingOnlyFields(
                        "rowCount",
                        "minKey",
                        "maxKey",
                        "keyStats",
                        "valueStats.nullCounts",
                        "valueStats.minValues",
                        "deleteRowCount",
                        "valueStatsColumns",
                        "fileSource")
                .isEqualTo(theirs);
        assertThat(ours.valueStats().maxValues().value(2, DataType.STRING)).isEqualTo(Slices.utf8Slice("ab\uE000"));
    }

    @Test
    void testUnchangedRowsAreLeftOutOfTheChangelog()
    {
        WrittenTable table = create(
                "k INT, a ARRAY<INT>, seen INT",
                "primary-key=k changelog-producer=lookup changelog-producer.row-deduplicate=true changelog-producer.row-deduplicate-ignore-fields=seen");
        table.write(insert(1, row(1, null), 1), insert(2, row(2), 1));
        table.write(insert(1, row(1, null), 2), insert(2, row(3), 2));
        assertThat(PaimonTable.of(table).suffixed("audit_log").rows("incremental-between=2,4"))
                .containsExactly(row("-U", 2, row(2), 1), row("+U", 2, row(3), 2));
    }

    @Override
    protected WrittenTable create(String columns, String options)
    {
        return new WrittenTable(new PaimonWarehouse(directory).create("t", columns, options.split(" ")).tidemark());
    }

    @Override
    protected List<List<Object>> rowsInStoredOrder(WrittenTable table)
    {
        return PaimonTable.of(table).rows();
    }

    @Override
    protected void assertRows(WrittenTable table, List<List<Object>> expected)
    {
        PaimonTable.of(table).assertRows(expected);
    }
}
