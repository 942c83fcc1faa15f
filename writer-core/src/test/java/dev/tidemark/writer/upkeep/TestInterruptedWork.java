package dev.tidemark.writer.upkeep;

import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.TypeKind;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.WriteOptions;
import dev.tidemark.writer.commit.CommitRequest;
import dev.tidemark.writer.schema.SchemaChange;
import dev.tidemark.writer.schema.SchemaChanges;
import dev.tidemark.writer.schema.TableCreation;
import dev.tidemark.writer.schema.TableCreation.PendingTable;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

final class TestInterruptedWork
{
    private final FaultyFileSystem files = new FaultyFileSystem();
    private final ManualClock clock = new ManualClock();
    private final NumberTable orders = NumberTable.inMemory(files, clock);

    @Test
    void testFastForwardIsFinishedByRunningItAgain()
    {
        orders.create("k,v", "primary-key=k", "bucket=1");
        orders.write("1,1");
        Table trial = new Branching(orders.table(), clock).create("trial", Optional.empty());
        orders.writeTo(trial, "2,2");
        new Tagging(trial, clock).create("second", Optional.empty(), Optional.empty());
        new SchemaChanges(trial, clock).alter(List.of(new SchemaChange.AddColumn("w", DataType.of(TypeKind.BIGINT))));
        orders.writeTo(trial, "3,3,3");
        clock.advance(Duration.ofMinutes(1));

        FaultyFileSystem undisturbed = files.copy();
        fastForward(undisturbed);
        int operations = undisturbed.heal().size();
        assertThat(operations).isGreaterThan(10);
        for (int operation = 0; operation < operations; operation++) {
            FaultyFileSystem store = files.copy();
            store.fail(operation, Integer.MAX_VALUE, true);
            assertThat(catchThrowable(() -> fastForward(store)))
                    .satisfiesAnyOf(failure -> assertThat(failure).isNull(), failure -> assertThat(failure).isInstanceOf(TrinoException.class));
            store.heal();

            NumberTable table = NumberTable.inMemory(store, clock);
            // Each is a state that the branch has had
            assertThat(String.join(" ", table.rows())).as("killed at %s", operation).isIn("1,1", "1,1 2,2", "1,1,null 2,2,null", "1,1,null 2,2,null 3,3,3");
            fastForward(store);
            assertThat(table.rows()).containsExactly("1,1,null", "2,2,null", "3,3,3");
            assertThat(table.rows(new Version.AtTag("second"))).containsExactly("1,1", "2,2");
        }
    }

    @Test
    void testPaimonIsToldOfAReplacementThatDied()
    {
        orders.create("k,v");
        orders.write("1,1");
        PendingTable pending = new TableCreation(orders.catalog(), clock).begin(NumberTable.NAME, Definitions.schema("other"), true);
        CommitRequest rows = CommitRequest.of(orders.prepare(pending.table(), pending.schema(), WriteOptions.DEFAULT.overwriting(), "7"));
        files.before("create", "snapshot-2", () -> files.fail(0, Integer.MAX_VALUE, false));
        assertThatThrownBy(() -> TableCommit.finish(orders.catalog(), pending.table(), pending.schema(), clock, rows)).isInstanceOf(TrinoException.class);
        files.heal();

        // For a while the replacement could still be on its way
        orders.write("2,2");
        assertThat(newestSchema().fields()).isEqualTo(pending.schema().fields());
        clock.advance(Upkeep.ABANDONED_AFTER.plusSeconds(1));
        orders.write("3,3");
        assertThat(newestSchema()).isEqualTo(orders.schema());
        assertThat(orders.rows()).containsExactly("1,1", "2,2", "3,3");
    }

    private TableSchema newestSchema()
    {
        return orders.table().schemas().all().getLast();
    }

    private void fastForward(FaultyFileSystem store)
    {
        new Branching(NumberTable.inMemory(store, clock).table(), clock).fastForwardTo("trial");
    }
}
