package dev.tidemark.writer.schema;

import com.google.common.collect.ImmutableMap;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitMessage;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.commit.TableFiles;
import dev.tidemark.writer.schema.SchemaChange.AddColumn;
import dev.tidemark.writer.schema.SchemaChange.After;
import dev.tidemark.writer.schema.SchemaChange.DropColumn;
import dev.tidemark.writer.schema.SchemaChange.Position;
import dev.tidemark.writer.schema.SchemaChange.RenameColumn;
import dev.tidemark.writer.schema.SchemaChange.SetNullable;
import dev.tidemark.writer.schema.SchemaChange.SetOption;
import dev.tidemark.writer.schema.SchemaChange.SetType;
import dev.tidemark.writer.schema.TableCreation.PendingTable;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.Rollback;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestSchemaChanges
{
    private static final DataType BIGINT = DataType.of(TypeKind.BIGINT);

    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = NumberTable.inMemory(files, clock);

    @Test
    void testOptionsFollowTheirColumns()
    {
        orders.create(
                "k,a,b,s",
                "primary-key=k",
                "bucket=2",
                "bucket-key=k",
                "merge-engine=partial-update",
                "fields.s.sequence-group=a,b",
                "fields.a.aggregate-function=sum");
        orders.write("1,1,1,1");
        orders.alter(
                new RenameColumn(List.of("K"), "id"),
                new RenameColumn(List.of("s"), "seq"),
                new RenameColumn(List.of("a"), "scrap"),
                new DropColumn(List.of("b")));
        assertThat(orders.schema().primaryKeys()).containsExactly("id");
        assertThat(orders.schema().options().asMap())
                .isEqualTo(Map.of(
                        "bucket", "2",
                        "bucket-key", "id",
                        "merge-engine", "partial-update",
                        "fields.seq.sequence-group", "scrap",
                        "fields.scrap.aggregate-function", "sum"));

        orders.alter(new AddColumn(List.of("b"), BIGINT, Optional.empty(), Optional.empty(), new After("id")));
        orders.write("1,null,2,2");
        assertThat(orders.rows()).containsExactly("1,null,3,2");
    }

    @Test
    void testNestedFieldsKeepTheirIds()
    {
        orders.create("k");
        orders.alter(new AddColumn("lines", new DataType.ArrayOf(row("x", "y"), true)));
        orders.alter(
                new AddColumn(List.of("lines", "element", "w"), BIGINT, Optional.empty(), Optional.empty(), Position.FIRST),
                new SetType(List.of("lines"), new DataType.ArrayOf(row("w", "y", "z"), true)));
        DataType.RowOf line = (DataType.RowOf) ((DataType.ArrayOf) orders.schema().fields().getLast().type()).element();
        assertThat(line.fields()).extracting(field -> field.name() + field.id()).containsExactly("w4", "y3", "z5");
        assertThat(orders.schema().highestFieldId()).isEqualTo(5);
    }

    @Test
    void testChangesThatWouldStrandFilesAreRefused()
    {
        orders.create("p,k,s,v", "primary-key=p,k", "partition=p", "bucket=1", "sequence.field=s", "ignore-delete=true");
        orders.write("1,1,1,1");
        Map<SchemaChange, String> refusals = ImmutableMap.<SchemaChange, String>builder()
                .put(new AddColumn("V", BIGINT), "already exists")
                .put(new AddColumn("w", BIGINT.withNullable(false)), "only adds nullable")
                .put(new RenameColumn(List.of("p"), "q"), "partition column 'p'")
                .put(new RenameColumn(List.of("v"), "_KEY_v"), "reserves")
                .put(new DropColumn(List.of("k")), "primary key column 'k'")
                .put(new DropColumn(List.of("s")), "'sequence.field' needs it")
                .put(new DropColumn(List.of("x")), "does not exist")
                .put(new SetType(List.of("k"), DataType.STRING), "primary key column 'k'")
                .put(new SetType(List.of("v"), DataType.of(TypeKind.DATE)), "no such conversion")
                .put(new SetNullable(List.of("v"), false), "alter-column-null-to-not-null.disabled")
                .put(new SetOption("merge-engine", Optional.of("aggregation")), "has been written to")
                .put(new SetOption("bucket", Optional.empty()), "from or to -1")
                .put(new SetOption("ignore-delete", Optional.empty()), "from true to false")
                .put(new SetOption("partition.default-name", Optional.of("none")), "has been written to")
                .put(new SetOption("deletion-vectors.enabled", Optional.of("true")), "deletion-vectors.modifiable")
                .put(new SetOption("scan.fallback-branch", Optional.of("nowhere")), "no branch 'nowhere'")
                .put(new SetOption("snapshot.time-retained", Optional.of("soon")), "must be a duration")
                .buildOrThrow();
        refusals.forEach((change, message) -> assertThatThrownBy(() -> orders.alter(change)).as("%s", change).hasMessageContaining(message));
        assertThat(orders.table().schemas().ids()).containsExactly(0L);
    }

    @Test
    void testEveryLiveFileMustConvertToANewType()
    {
        orders.create("k,v");
        orders.write("1,1");
        orders.alter(new SetType(List.of("v"), DataType.STRING));
        assertThatThrownBy(() -> orders.alter(new SetType(List.of("v"), DataType.of(TypeKind.DATE)))).hasMessageContaining("column 'v'");
        assertThat(orders.rows()).containsExactly("1,1");
    }

    @Test
    void testLoserOfARaceAppliesItsChangeToTheWinners()
    {
        orders.create("k");
        files.before("create", "schema-1", () -> orders.alter(new AddColumn("a", BIGINT)));
        orders.alter(new AddColumn("b", BIGINT));
        assertThat(orders.schema().fields()).extracting(field -> field.name() + field.id()).containsExactly("k0", "a1", "b2");
    }

    @Test
    void testReplacementArrivesWithItsRows()
    {
        orders.create("p,v", "partition=p");
        orders.write("1,1");
        TableCommit staleWriter = orders.committer();
        List<CommitMessage> staleRows = orders.prepare("1,2");

        files.before("create", "snapshot-2", () -> assertThat(orders.rows()).containsExactly("1,1"));
        replace(_ -> {});
        assertThat(orders.rows()).containsExactly("7,8,9");
        assertThat(orders.rows(new Version.AtSnapshot(1))).containsExactly("1,1");
        assertThatThrownBy(() -> staleWriter.commit(CommitRequest.of(staleRows))).hasMessageContaining("it has been replaced");
        staleWriter.abort(staleRows);

        orders.tag("replaced");
        clock.advance(Duration.ofSeconds(1));
        new Expiry(orders.table(), clock).expireOlderThan(Duration.ZERO);
        assertThat(orders.removeOrphans()).isZero();
    }

    @Test
    void testFailedReplacementAndRollbackBringTheOldTableBack()
    {
        orders.create("p,v", "partition=p");
        orders.write("1,1");
        assertThatThrownBy(() -> replace(_ -> {
            throw new TrinoException(StandardErrorCode.USER_CANCELED, "cancelled");
        })).hasMessage("cancelled");
        orders.write("2,2");
        assertThat(orders.rows()).containsExactly("1,1", "2,2");

        replace(_ -> {});
        orders.alter(new AddColumn("d", BIGINT));
        new Rollback(orders.table(), clock).toSnapshot(2, false);
        assertThat(orders.rows()).containsExactly("1,1", "2,2");
    }

    @Test
    void testColumnAddedAfterRollingBackPaimonsReplacement()
    {
        orders.create("p,v", "partition=p");
        orders.write("1,2");
        TableSchema first = orders.table().schemas().latest();
        // As Paimon numbers a definition with fewer columns
        orders.table().schemas().create(new TableSchema(
                1, first.fields().subList(0, 1), 0, first.partitionKeys(), List.of(), first.options(), Optional.empty(), clock.millis()));

        new Rollback(orders.table(), clock).toSnapshot(1, false);
        orders.alter(new AddColumn("d", BIGINT));
        assertThat(orders.table().schemas().latest().fields()).extracting(Field::id).containsExactly(0, 1, 2);
        assertThat(orders.rows()).containsExactly("1,2,null");
    }

    @Test
    void testTableThatFailsToGetItsRowsIsNotCreated()
    {
        orders.catalog().createDatabase("plant");
        assertThatThrownBy(() -> replace(_ -> {
            throw new TrinoException(StandardErrorCode.USER_CANCELED, "cancelled");
        })).hasMessage("cancelled");
        assertThat(orders.catalog().listTables("plant")).isEmpty();
        replace(_ -> {});
        assertThat(orders.rows()).containsExactly("7,8,9");
    }

    @Test
    void testValueThatNeverParsedDoesNotStopAnAlter()
    {
        TableSchema valid = orders.create("k,a", "primary-key=k").schema();
        for (String key : List.of("auto-create", "manifest-sort.enabled", "target-file-row-num", "variant.shredding.maxInferBufferRow")) {
            TableSchema faulty = valid.withOptions(valid.options().with(key, "yes"));
            assertThat(SchemaChanges.apply(faulty, List.of(new AddColumn("b", BIGINT)), true).field("b")).isPresent();
            assertThatThrownBy(() -> orders.alter(new SetOption(key, Optional.of("yes"))))
                    .hasMessageStartingWith("Invalid table definition: Option '%s' is 'yes'", key);
        }
    }

    private void replace(Consumer<TableFiles> precondition)
    {
        PendingTable pending = new TableCreation(orders.catalog(), clock).begin(NumberTable.NAME, Definitions.schema("a,b,c", "primary-key=a"), true);
        List<CommitMessage> messages = orders.prepare(pending.table(), pending.schema(), WriteOptions.DEFAULT.overwriting(), "7,8,9");
        TableCommit.finish(orders.catalog(), pending.table(), pending.schema(), clock, CommitRequest.of(messages).onlyIf(precondition));
    }

    private static DataType row(String... members)
    {
        return new DataType.RowOf(Stream.of(members).map(name -> new Field(0, name, BIGINT)).toList(), true);
    }
}
