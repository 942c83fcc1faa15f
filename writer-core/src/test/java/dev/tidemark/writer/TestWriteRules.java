package dev.tidemark.writer;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.tidemark.format.file.ColumnFile;
import dev.tidemark.format.file.FileFormat;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.RowKind;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.evolution.DataFiles;
import dev.tidemark.reader.plan.SplitFile;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * What a write accepts, refuses and stores. The module {@code conformance} runs these tests again, with Paimon as a second reader.
 */
public class TestWriteRules
{
    private static final String SUM = "merge-engine=aggregation fields.n.aggregate-function=sum ";

    @TempDir
    protected Path directory;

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
            assertThatThrownBy(() -> table.write(writer, List.of(delete(1, 1, 1)))).hasMessageContainingAll("test.t", wayOut);
            table.commit(writer.prepare());
        }
        assertRows(table, List.of(row(1, 1, 1)));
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
        assertRows(table, List.of(row(2, 1), row(3, 2), row(1, 3)));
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
        assertRows(table, List.of(row(1, 1), row(2, 2), row(3, 2)));
    }

    @Test
    void testNotNull()
    {
        WrittenTable table = create("k INT, r ROW<a INT NOT NULL>", "primary-key=k");
        assertThatThrownBy(() -> table.write(insert(null, null))).hasMessageContaining("NOT NULL column: k");
        assertThatThrownBy(() -> table.write(insert(1, row((Object) null)))).hasMessageContaining("NOT NULL column: r.a");
        table.write(insert(1, null));
        assertRows(table, List.of(row(1, null)));
    }

    @ParameterizedTest
    @CsvSource({"deduplicate, true", "partial-update, false"})
    void testDefaults(String engine, boolean filled)
    {
        WrittenTable table = create("k INT, v STRING, d DATE", "primary-key=k merge-engine=" + engine);
        table.alter(
                new SchemaChange.SetDefault(List.of("v"), Optional.of("'open'")),
                new SchemaChange.SetDefault(List.of("d"), Optional.of("2026-01-02")));
        table.write(insert(1, null, null));
        new WrittenTable(table.table(), WriteOptions.DEFAULT.withoutDefaults()).write(insert(2, null, null));
        assertRows(table, List.of(filled ? row(1, "open", LocalDate.of(2026, 1, 2)) : row(1, null, null), row(2, null, null)));
    }

    @Test
    void testRowKindField()
    {
        WrittenTable table = create("k INT, op STRING", "primary-key=k rowkind.field=op ignore-update-before=true");
        table.write(insert(1, "+I"), insert(2, "+I"), insert(1, "-D"), insert(2, "-U"));
        assertRows(table, List.of(row(2, "+I")));
        assertThatThrownBy(() -> table.write(insert(3, "delete"))).hasMessageContaining("must be +I, -U, +U or -D, but is delete");
    }

    /**
     * A boolean is hashed to a bucket, sorted, merged, folded, counted in statistics and spelled as a folder here.
     */
    @ParameterizedTest
    @EnumSource(FileFormat.class)
    void testBooleanKeysAndValues(FileFormat format)
    {
        WrittenTable table = create(
                "p BOOLEAN, k BOOLEAN, seen BOOLEAN, last BOOLEAN",
                "primary-key=p,k partition=p bucket=2 merge-engine=aggregation fields.seen.aggregate-function=bool_or file.format=" + format.suffix());
        table.write(insert(true, true, false, true), insert(true, false, true, null), insert(false, true, null, false), insert(true, true, true, null));
        table.write(insert(true, false, false, false), insert(false, false, false, true));
        List<List<Object>> rows = List.of(
                row(true, true, true, true),
                row(true, false, true, false),
                row(false, true, null, false),
                row(false, false, false, true));
        assertRows(table, rows);
        assertRows(table.compact(), rows);

        TableState state = TableState.resolve(table.table(), Version.LATEST);
        TupleDomain<Integer> key = TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BOOLEAN, true), 1, Domain.singleValue(BOOLEAN, false)));
        assertThat(new TableRows(table.table()).rows(state, state.schema().fields(), key)).containsExactly(row(true, false, true, false));
    }

    @Test
    void testKeyIsCutToItsPrecision()
    {
        WrittenTable table = create("k TIMESTAMP(0), n INT", "primary-key=k bucket=5");
        LocalDateTime noon = LocalDateTime.parse("2026-01-01T12:00:00");
        table.write(insert(noon.plusNanos(1_000_000), 1), insert(noon.plusNanos(900_000_000), 2));
        assertRows(table, List.of(row(noon, 2)));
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
        assertRows(table, IntStream.range(0, 500).mapToObj(key -> row(key, 80)).toList());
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

    @ParameterizedTest
    @ValueSource(strings = {"bucket=2", "deletion-vectors.enabled=true", "bucket=-2"})
    void testOverwrite(String options)
    {
        WrittenTable table = create("p INT, k INT, n INT", "primary-key=p,k partition=p " + options);
        table.write(insert(1, 1, 1), insert(1, 2, 2), insert(2, 1, 1));
        List<CommitMessage> messages = new WrittenTable(table.table(), WriteOptions.DEFAULT.overwriting()).prepare(List.of(insert(1, 2, 7), insert(1, 3, 8)));
        assertThat(table.commit(CommitRequest.of(messages).overwritingWrittenPartitions()).snapshots()).hasSize(1);
        table.write(insert(1, 3, 9));
        assertRows(table, List.of(row(1, 2, 7), row(1, 3, 9), row(2, 1, 1)));
    }

    @Test
    void testSnapshotOrdering()
    {
        WrittenTable table = new WrittenTable(
                create("k INT, n INT", "primary-key=k bucket=1 write-only=true sequence.snapshot-ordering=true").table(),
                WriteOptions.DEFAULT.withBufferBytes(1));
        table.write(insert(1, 1), insert(1, 2), insert(2, 1), insert(1, 3));
        table.commit(table.prepareStatement(List.of(row(2, 1)), List.of(), List.of(row(2, 5))));
        assertRows(table, List.of(row(1, 3), row(2, 5)));
    }

    @Test
    void testSmallFilesOfABucketAreJoinedInOrder()
    {
        WrittenTable table = create("n INT", "bucket=1 bucket-key=n");
        IntStream.range(0, 12).forEach(n -> table.write(insert(n)));
        assertThat(table.files()).hasSizeLessThan(5);
        assertThat(rowsInStoredOrder(table)).isEqualTo(IntStream.range(0, 12).mapToObj(Change::row).toList());
    }

    @Test
    void testClusteringServesEachColumn()
    {
        WrittenTable table = create("x BIGINT, y BIGINT", "sink.clustering.by-columns=x,y parquet.page.row.count.limit=64");
        List<List<Object>> rows = new ArrayList<>(IntStream.range(0, 4096).mapToObj(n -> row(n % 64, n / 64)).toList());
        Collections.shuffle(rows, Seeds.random());
        table.write(rows.stream().map(row -> insert(row.toArray())).toArray(Change[]::new));
        table.compact();
        assertRows(table, rows);
        TableState state = TableState.resolve(table.table(), Version.LATEST);
        ManifestEntry entry = Iterables.getOnlyElement(table.files());
        SplitFile file = new SplitFile(state.table().paths(state.schema()).dataFile(entry), entry.file(), Optional.empty());
        try (ColumnFile reader = new DataFiles(state.table(), state.schema())
                .open(entry.partition(), file, state.schema().fields(), newSimpleAggregatedMemoryContext())) {
            for (int column = 0; column < 2; column++) {
                assertThat(reader.candidateRows(TupleDomain.withColumnDomains(Map.of(column, Domain.singleValue(BIGINT, 20L)))).getCardinality())
                        .isEqualTo(512);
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
        assertRows(table, List.of(row(0), row(2), row(4)));
        assertThatThrownBy(() -> table.commit(late)).hasMessageContaining("since");
        table.committer().abort(late);
        table.compact();
        assertRows(table, List.of(row(0), row(2), row(4)));
        assertThat(TableFiles.latest(table.table()).allIndexes()).isEmpty();
        assertThat(table.orphans()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {
            "bucket=1",
            "bucket=1 sequence.field=n",
            "deletion-vectors.enabled=true",
            "merge-engine=partial-update",
            SUM + "changelog-producer=lookup",
            "partition=p",
    })
    void testStatementsConflictByKey(String options)
    {
        WrittenTable table = create("k BIGINT, n BIGINT, p INT", "primary-key=k " + options);
        table.write(insert(1, 10, 0), insert(2, 20, 0), insert(3, 30, 0));

        List<CommitMessage> first = table.prepareStatement(List.of(row(1, 10, 0)), List.of(row(1, 5, 0)), List.of());
        List<CommitMessage> sameKey = table.prepareStatement(List.of(row(1, 10, 0)), List.of(), List.of());
        List<CommitMessage> otherKey = table.prepareStatement(List.of(row(2, 20, 0)), List.of(row(2, null, 0)), List.of());
        List<CommitMessage> overtaken = table.prepareStatement(List.of(row(3, 30, 0)), List.of(), List.of());
        table.write(insert(4, 40, 0));
        table.compact();
        table.commit(first);
        table.commit(otherKey);
        table.write(insert(3, 30, 0));

        for (List<CommitMessage> loser : List.of(sameKey, overtaken)) {
            assertThatThrownBy(() -> table.commit(loser)).isInstanceOf(TrinoException.class).hasMessageContaining("has been changed since it was read");
            table.committer().abort(loser);
        }
        assertRows(table, List.of(row(1, 5, 0), row(2, null, 0), row(3, options.startsWith(SUM) ? 60 : 30, 0), row(4, 40, 0)));
        assertThat(table.orphans()).isEmpty();
    }

    /**
     * An engine may send the two halves of an update to different writers.
     */
    @ParameterizedTest
    @ValueSource(strings = {"bucket=1", "sequence.field=n", SUM + "deletion-vectors.enabled=true"})
    void testStatementSharedAmongWriters(String options)
    {
        WrittenTable table = create("k BIGINT, n BIGINT, p INT", "primary-key=k " + options);
        table.write(insert(1, 10, 0), insert(2, 20, 0));
        table.commit(ImmutableList.<CommitMessage>builder()
                .addAll(table.prepareStatement(List.of(row(2, 20, 0)), List.of(row(1, 5, 0)), List.of(row(3, 30, 0))))
                .addAll(table.prepareStatement(List.of(row(1, 10, 0)), List.of(), List.of(row(4, 40, 0))))
                .build());
        assertRows(table, List.of(row(1, 5, 0), row(3, 30, 0), row(4, 40, 0)));
        assertThat(table.orphans()).isEmpty();
    }

    protected WrittenTable create(String columns, String options)
    {
        return new WrittenTable(Warehouse.inFolder(directory).create("t", columns, options.split(" ")));
    }

    protected List<List<Object>> rowsInStoredOrder(WrittenTable table)
    {
        return table.rows();
    }

    protected void assertRows(WrittenTable table, List<List<Object>> expected)
    {
        table.assertRows(expected);
    }

    private static List<CommitMessage> deleteAt(WrittenTable table, long position)
    {
        String path = table.table().paths(table.schema()).dataFile(Iterables.getOnlyElement(table.files()));
        try (RowChangeWriter writer = new RowChangeWriter(
                table.table(), table.schema(), table.table().snapshots().latest(), WriteOptions.DEFAULT, newSimpleAggregatedMemoryContext())) {
            writer.delete(
                    WrittenTable.page(table.schema(), List.of(row(position))),
                    PlainValues.block(VARCHAR, List.of(path)),
                    PlainValues.block(BIGINT, List.of(position)));
            return writer.prepare();
        }
    }
}
