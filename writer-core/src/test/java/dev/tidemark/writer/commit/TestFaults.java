package dev.tidemark.writer.commit;

import com.google.common.collect.Lists;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.ManualClock;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.upkeep.Expiry;
import io.trino.spi.ErrorCode;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;

import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_FAILED_AFTER_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Fails each operation of a commit, a compaction and an expiry in turn: before its effect and, if it has one, after it and
 * as a crash that fails all later ones too. The table sums, so a commit that applies twice shows.
 */
final class TestFaults
{
    private static final String TAG = "shift";

    private final ManualClock clock = new ManualClock();
    private final FaultyFileSystem start = new FaultyFileSystem();
    private final Map<Long, List<String>> recorded = new HashMap<>();

    @ParameterizedTest
    @ValueSource(strings = {"bucket=1 changelog-producer=input", "bucket=-1 deletion-vectors.enabled=true"})
    void testCommit(String options)
    {
        NumberTable original = prepareTable(options);
        // Prepared before another writer's commit, so that it has to be rewritten
        CommitRequest request = CommitRequest.of(1, original.prepare("1,100", "3,100"));
        write(original, "1,1", "4,1");
        List<String> before = original.rows();
        List<String> after = List.of("1,104", "2,3", "3,100", "4,1");

        failEachOperation((orders, faults) -> {
            TableCommit commit = new TableCommit(orders.table(), orders.schema(), clock, "job");
            Optional<ErrorCode> failure = faults.run(() -> commit.commitWithoutUpkeep(request));
            boolean committed = orders.latestId() > original.latestId();
            if (failure.isEmpty() || failure.get().equals(PAIMON_FAILED_AFTER_COMMIT.toErrorCode())) {
                assertThat(committed).as("the commit was said to be made").isTrue();
            }
            else if (!failure.get().equals(PAIMON_COMMIT_UNKNOWN.toErrorCode())) {
                assertThat(committed).as("the commit was said to have failed with %s", failure.get()).isFalse();
            }
            assertThat(orders.rows()).isIn(failure.isEmpty() ? List.of(after) : List.of(before, after));

            (faults.isCrash() ? new TableCommit(orders.table(), orders.schema(), clock, "job") : commit).commitWithoutUpkeep(request);
            assertThat(orders.rows()).isEqualTo(after);
        });
    }

    @Test
    void testCompaction()
    {
        NumberTable original = prepareTable("bucket=1");
        List<String> rows = original.rows();
        failEachOperation((orders, faults) -> {
            TableCommit commit = orders.committer();
            AtomicReference<CommitRequest> request = new AtomicReference<>();
            faults.run(() -> {
                request.set(orders.prepareCompaction());
                commit.commitWithoutUpkeep(request.get());
            });
            assertThat(orders.rows()).isEqualTo(rows);

            (faults.isCrash() ? orders.committer() : commit).commitWithoutUpkeep(Objects.requireNonNullElseGet(request.get(), orders::prepareCompaction));
            assertThat(TableFiles.latest(orders.table()).allFiles()).hasSize(1);
            assertThat(orders.rows()).isEqualTo(rows);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"bucket=-1 changelog-producer=input", "bucket=1 changelog.num-retained.min=3"})
    void testExpiry(String options)
    {
        NumberTable original = prepareTable(options + " snapshot.num-retained.min=1");
        original.compact();
        recorded.put(original.latestId(), original.rows());
        write(original, "1,1");
        clock.advance(Duration.ofDays(1));
        failEachOperation((orders, faults) -> {
            faults.run(() -> new Expiry(orders.table(), clock).expire());
            checkKeptVersions(orders);

            new Expiry(orders.table(), clock).expire();
            assertThat(orders.table().snapshots().ids()).containsExactly(original.latestId());
        });
    }

    private NumberTable prepareTable(String options)
    {
        NumberTable orders = NumberTable.inMemory(start, clock)
                .create("k,v", ("primary-key=k merge-engine=aggregation fields.v.aggregate-function=sum " + options).split(" "));
        write(orders, "1,1", "2,1");
        orders.tag(TAG);
        write(orders, "1,2", "2,2");
        return orders;
    }

    private void write(NumberTable orders, String... records)
    {
        orders.write(records).snapshots().forEach(snapshot -> recorded.put(snapshot.id(), orders.rows(new Version.AtSnapshot(snapshot.id()))));
    }

    private void failEachOperation(BiConsumer<NumberTable, Faults> scenario)
    {
        Faults none = new Faults(start.copy(), Integer.MAX_VALUE, false, false);
        scenario.accept(NumberTable.inMemory(none.files, clock), none);
        assertThat(none.operations).hasSizeGreaterThan(20);
        for (int operation = 0; operation < none.operations.size(); operation++) {
            List<Faults> ways = Lists.newArrayList(new Faults(start.copy(), operation, false, false));
            if (none.operations.get(operation)) {
                ways.add(new Faults(start.copy(), operation, true, false));
                ways.add(new Faults(start.copy(), operation, true, true));
            }
            for (Faults faults : ways) {
                NumberTable orders = NumberTable.inMemory(faults.files, clock);
                try {
                    scenario.accept(orders, faults);
                    checkKeptVersions(orders);
                }
                catch (RuntimeException | AssertionError e) {
                    throw new AssertionError("operation %s, after its effect: %s, crash: %s".formatted(operation, faults.afterEffect, faults.crash), e);
                }
            }
        }
    }

    private void checkKeptVersions(NumberTable orders)
    {
        assertThat(orders.rows(new Version.AtTag(TAG))).containsExactly("1,1", "2,1");
        List<Long> ids = orders.table().snapshots().ids();
        assertThat(ids.getLast() - ids.getFirst() + 1).as("snapshots have no gap").isEqualTo(ids.size());
        for (long id : ids) {
            List<String> rows = orders.rows(new Version.AtSnapshot(id));
            if (recorded.containsKey(id)) {
                assertThat(rows).isEqualTo(recorded.get(id));
            }
        }
    }

    private static final class Faults
    {
        private final FaultyFileSystem files;
        private final int operation;
        private final boolean afterEffect;
        private final boolean crash;
        private List<Boolean> operations = List.of();

        Faults(FaultyFileSystem files, int operation, boolean afterEffect, boolean crash)
        {
            this.files = files;
            this.operation = operation;
            this.afterEffect = afterEffect;
            this.crash = crash;
        }

        boolean isCrash()
        {
            return crash;
        }

        Optional<ErrorCode> run(Runnable action)
        {
            files.fail(operation, crash ? Integer.MAX_VALUE : 1, afterEffect);
            try {
                action.run();
                return Optional.empty();
            }
            catch (TrinoException e) {
                return Optional.of(e.getErrorCode());
            }
            finally {
                operations = files.heal();
            }
        }
    }
}
