package dev.tidemark.conformance.write;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.conformance.PaimonTable;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.manifest.DataFile;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.format.type.DataType;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.evolution.DataFiles;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.writer.Optimizer;
import dev.tidemark.writer.RowChangeWriter;
import dev.tidemark.writer.TableWriter;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.TableFiles;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.apache.paimon.schema.SchemaChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestWriteRules
{
    @TempDir
    static Path directory;

    @ParameterizedTest
    @CsvSource({
            "file.format=parquet, no primary key",
            "primary-key=k merge-engine=first-row, first-row",
            "primary-key=k merge-engine=partial-update, partial-update.remove-record-on-delete",
            "primary-key=k merge-engine=aggregation fields.n.aggregate-function=max, fields.n.ignore-retract",
            "primary-key=k merge-engine=partial-update fields.s.sequence-group=n fields.n.aggregate-function=min, fields.n.ignore-retract",
    })
    void testDeleteThatWouldBreakTheTableIsRefused(String options, String wayOut)
    {
        WrittenTable table = create("k INT, s INT, n INT", options);
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            table.write(writer, List.of(insert(1, 1, 1)));
            assertThat(writer.accepts(RowKind.DELETE)).isFalse();
            assertThatThrownBy(() -> table.write(writer, List.of(delete(1, 1, 1)))).hasMessageContainingAll(PaimonTable.of(table).name(), wayOut);
            table.commit(writer.prepare());
        }
        PaimonTable.of(table).assertRows(List.of(row(1, 1, 1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=1", "merge-engine=partial-update", "partition=p"})
    void testUpdateToATakenKeyIsRefused(String options)
    {
        WrittenTable table = create("k INT, p INT", "primary-key=k " + options);
        table.write(insert(1, 1), insert(2, 2), insert(3, 3));
        assertThatThrownBy(() -> table.commit(table.prepareStatement(List.of(row(1, 1)), List.of(row(2, 1)), List.of())))
                .hasMessageContaining("the same primary key (k)");
        assertThatThrownBy(() -> table.commit(table.prepareStatement(List.of(row(1, 1), row(2, 2)), List.of(row(7, 1), row(7, 2)), List.of())))
                .hasMessageContaining("the same primary key (k)");

        table.commit(table.prepareStatement(List.of(row(1, 1), row(2, 2), row(3, 3)), List.of(row(2, 1), row(3, 2), row(4, 3)), List.of()));
        table.commit(table.prepareStatement(List.of(row(4, 3)), List.of(row(1, 3)), List.of()));
        PaimonTable.of(table).assertRows(List.of(row(2, 1), row(3, 2), row(1, 3)));
    }

    @Test
    void testOverwriteWithAKeyOfAnotherPartitionIsRefused()
    {
        WrittenTable table = create("k INT, p INT", "primary-key=k partition=p");
        table.write(insert(1, 1), insert(2, 2));
        WrittenTable overwriting = new WrittenTable(table.table(), WriteOptions.DEFAULT.overwriting());
        assertThatThrownBy(() -> table.commit(CommitRequest.of(overwriting.prepare(List.of(insert(1, 2)))).overwritingWrittenPartitions()))
                .hasMessageContaining("the same primary key (k)");
        table.commit(CommitRequest.of(overwriting.prepare(List.of(insert(2, 2), insert(3, 2)))).overwritingWrittenPartitions());
        PaimonTable.of(table).assertRows(List.of(row(1, 1), row(2, 2), row(3, 2)));
    }

    @Test
    void testNotNull()
    {
        WrittenTable table = create("k INT, r ROW<a INT NOT NULL>", "primary-key=k");
        assertThatThrownBy(() -> table.write(insert(null, null))).hasMessageContaining("NOT NULL column: k");
        assertThatThrownBy(() -> table.write(insert(1, row((Object) null)))).hasMessageContaining("NOT NULL column: r.a");
        table.write(insert(1, null));
        PaimonTable.of(table).assertRows(List.of(row(1, null)));
    }

    @ParameterizedTest
    @CsvSource({"deduplicate, true", "partial-update, false"})
    void testDefaults(String engine, boolean filled)
    {
        WrittenTable table = create("k INT, v STRING, d DATE", "primary-key=k merge-engine=" + engine);
        PaimonTable.of(table).alter(SchemaChange.updateColumnDefaultValue(new String[] {"v"}, "'open'"), SchemaChange.updateColumnDefaultValue(new String[] {"d"}, "2026-01-02"));
        table.write(insert(1, null, null));
        new WrittenTable(table.table(), WriteOptions.DEFAULT.withoutDefaults()).write(insert(2, null, null));
        PaimonTable.of(table).assertRows(List.of(filled ? row(1, "open", LocalDate.of(2026, 1, 2)) : row(1, null, null), row(2, null, null)));
    }

    @Test
    void testRowKindField()
    {
        WrittenTable table = create("k INT, op STRING", "primary-key=k rowkind.field=op ignore-update-before=true");
        table.write(insert(1, "+I"), insert(2, "+I"), insert(1, "-D"), insert(2, "-U"));
        PaimonTable.of(table).assertRows(List.of(row(2, "+I")));
        assertThatThrownBy(() -> table.write(insert(3, "delete"))).hasMessageContaining("must be +I, -U, +U or -D, but is delete");
    }

    @Test
    void testKeyIsCutToItsPrecision()
    {
        WrittenTable table = create("k TIMESTAMP(0), n INT", "primary-key=k bucket=5");
        LocalDateTime noon = LocalDateTime.parse("2026-01-01T12:00:00");
        table.write(insert(noon.plusNanos(1_000_000), 1), insert(noon.plusNanos(900_000_000), 2));
        PaimonTable.of(table).assertRows(List.of(row(noon, 2)));
    }

    @Test
    void testSpillsStayWithinTheLimitAndAreMerged()
    {
        WrittenTable table = create("k INT, n BIGINT", "primary-key=k bucket=1 write-only=true merge-engine=aggregation fields.n.aggregate-function=sum");
        AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
        Page page = WrittenTable.page(table.schema(), IntStream.range(0, 500).mapToObj(key -> row(key, 1)).toList());
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT.withBufferBytes(50_000), memory)) {
            for (int round = 0; round < 80; round++) {
                writer.write(page);
                assertThat(memory.getBytes()).isLessThan(50_000);
            }
            table.commit(writer.prepare());
        }
        PaimonTable.of(table).assertRows(IntStream.range(0, 500).mapToObj(key -> row(key, 80)).toList());
        assertThat(table.files()).hasSizeBetween(2, 14);
        assertThat(table.orphans()).isEmpty();
    }

    @Test
    void testClosingDeletesWhatWasNotPrepared()
    {
        WrittenTable table = create("k INT", "primary-key=k");
        try (TableWriter writer = new TableWriter(table.table(), table.schema(), WriteOptions.DEFAULT.withBufferBytes(1), newSimpleAggregatedMemoryContext())) {
            table.write(writer, List.of(insert(1)));
            assertThat(table.orphans()).hasSize(1);
        }
        assertThat(table.orphans()).isEmpty();
    }

    @Test
    void testStatisticsAreThoseOfPaimon()
    {
        WrittenTable table = create("k STRING, a INT, b STRING, c BYTES, d DECIMAL(30, 2), e DOUBLE, f INT", "primary-key=k bucket=1 write-only=true metadata.stats-mode=truncate(3) fields.f.stats-mode=none");
        Change[] changes = {
                insert("k".repeat(200), 5, "ab\uD7FFz", io.airlift.slice.Slices.wrappedBuffer(new byte[] {1, -1, -1, 7}), new BigDecimal("-1.50"), 2.5, 1),
                delete("a", null, "aaaa", null, new BigDecimal("7.00"), -1.0, 2),
        };
        table.write(changes);
        PaimonTable.of(table).commit(changes);
        DataFile ours = table.files().getFirst().file();
        DataFile theirs = table.files().getLast().file();
        assertThat(ours).usingRecursiveComparison()
                .comparingOnlyFields("rowCount", "minKey", "maxKey", "keyStats", "valueStats.nullCounts", "valueStats.minValues", "deleteRowCount", "valueStatsColumns", "fileSource")
                .isEqualTo(theirs);
        assertThat(ours.valueStats().maxValues().value(2, DataType.STRING)).isEqualTo(io.airlift.slice.Slices.utf8Slice("ab\uE000"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=2", "deletion-vectors.enabled=true", "bucket=-2"})
    void testOverwrite(String options)
    {
        WrittenTable table = create("p INT, k INT, n INT", "primary-key=p,k partition=p " + options);
        table.write(insert(1, 1, 1), insert(1, 2, 2), insert(2, 1, 1));
        List<CommitMessage> messages = new WrittenTable(table.table(), WriteOptions.DEFAULT.overwriting()).prepare(List.of(insert(1, 2, 7), insert(1, 3, 8)));
        assertThat(table.commit(CommitRequest.of(messages).overwritingWrittenPartitions()).snapshots()).hasSize(1);
        table.write(insert(1, 3, 9));
        PaimonTable.of(table).assertRows(List.of(row(1, 2, 7), row(1, 3, 9), row(2, 1, 1)));
    }

    @Test
    void testSnapshotOrdering()
    {
        WrittenTable table = new WrittenTable(create("k INT, n INT", "primary-key=k bucket=1 write-only=true sequence.snapshot-ordering=true").table(), WriteOptions.DEFAULT.withBufferBytes(1));
        table.write(insert(1, 1), insert(1, 2), insert(2, 1), insert(1, 3));
        table.commit(table.prepareStatement(List.of(row(2, 1)), List.of(), List.of(row(2, 5))));
        PaimonTable.of(table).assertRows(List.of(row(1, 3), row(2, 5)));
    }

    @Test
    void testUnchangedRowsAreLeftOutOfTheChangelog()
    {
        WrittenTable table = create("k INT, a ARRAY<INT>, seen INT", "primary-key=k changelog-producer=lookup changelog-producer.row-deduplicate=true changelog-producer.row-deduplicate-ignore-fields=seen");
        table.write(insert(1, row(1, null), 1), insert(2, row(2), 1));
        table.write(insert(1, row(1, null), 2), insert(2, row(3), 2));
        assertThat(PaimonTable.of(table).suffixed("audit_log").rows("incremental-between=2,4")).containsExactly(row("-U", 2, row(2), 1), row("+U", 2, row(3), 2));
    }

    @Test
    void testSmallFilesOfABucketAreJoinedInOrder()
    {
        WrittenTable table = create("n INT", "bucket=1 bucket-key=n");
        IntStream.range(0, 12).forEach(n -> table.write(insert(n)));
        assertThat(table.files()).hasSizeLessThan(5);
        assertThat(PaimonTable.of(table).rows()).isEqualTo(IntStream.range(0, 12).mapToObj(Change::row).toList());
    }

    @Test
    void testClusteringServesEachColumn()
    {
        WrittenTable table = create("x BIGINT, y BIGINT", "sink.clustering.by-columns=x,y parquet.page.row.count.limit=64");
        List<List<Object>> rows = new ArrayList<>(IntStream.range(0, 4096).mapToObj(n -> row(n % 64, n / 64)).toList());
        Collections.shuffle(rows, new Random(1));
        table.write(rows.stream().map(row -> insert(row.toArray())).toArray(Change[]::new));
        table.compact();
        PaimonTable.of(table).assertRows(rows);
        TableState state = TableState.resolve(table.table(), Version.LATEST);
        ManifestEntry entry = Iterables.getOnlyElement(table.files());
        SplitFile file = new SplitFile(state.table().paths(state.schema()).dataFile(entry), entry.file(), Optional.empty());
        try (ColumnFile reader = new DataFiles(state.table(), state.schema()).open(entry.partition(), file, state.schema().fields(), newSimpleAggregatedMemoryContext())) {
            for (int column = 0; column < 2; column++) {
                assertThat(reader.candidateRows(TupleDomain.withColumnDomains(Map.of(column, Domain.singleValue(BIGINT, 20L)))).getCardinality()).isEqualTo(512);
            }
        }
        assertThat(Optimizer.compactions(table.table(), _ -> true)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=-1", "deletion-vectors.enabled=true", "bucket=1 bucket-key=n deletion-vectors.enabled=true"})
    void testRowChangesWithoutAKey(String options)
    {
        WrittenTable table = create("n INT", options);
        table.write(insert(0), insert(1), insert(2), insert(3), insert(4));
        List<CommitMessage> late = deleteAt(table, 1);
        table.commit(ImmutableList.copyOf(Iterables.concat(deleteAt(table, 1), deleteAt(table, 3))));
        PaimonTable.of(table).assertRows(List.of(row(0), row(2), row(4)));
        assertThatThrownBy(() -> table.commit(late)).hasMessageContaining("since");
        table.committer().abort(late);
        table.compact();
        PaimonTable.of(table).assertRows(List.of(row(0), row(2), row(4)));
        assertThat(TableFiles.latest(table.table()).allIndexes()).isEmpty();
        assertThat(table.orphans()).isEmpty();
    }

    private static List<CommitMessage> deleteAt(WrittenTable table, long position)
    {
        String path = table.table().paths(table.schema()).dataFile(Iterables.getOnlyElement(table.files()));
        try (RowChangeWriter writer = new RowChangeWriter(table.table(), table.schema(), table.table().snapshots().latest(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            writer.delete(WrittenTable.page(table.schema(), List.of(row(position))), PlainValues.block(VARCHAR, List.of(path)), PlainValues.block(BIGINT, List.of(position)));
            return writer.prepare();
        }
    }

    private static WrittenTable create(String columns, String options)
    {
        return new WrittenTable(new PaimonWarehouse(directory).create("t" + UUID.randomUUID().toString().replace("-", ""), columns, options.split(" ")).tidemark());
    }
}
