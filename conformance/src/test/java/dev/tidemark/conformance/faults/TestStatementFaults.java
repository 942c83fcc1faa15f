package dev.tidemark.conformance.faults;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tidemark.conformance.PaimonWarehouse;
import dev.tidemark.format.Table;
import dev.tidemark.format.snapshot.Authorship;
import dev.tidemark.format.snapshot.Snapshot;
import dev.tidemark.reader.lineage.UnfinishedRollback;
import dev.tidemark.testing.FaultyFileSystem;
import dev.tidemark.testing.Seeds;
import io.trino.filesystem.FileEntry;
import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorType;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_COMMIT_UNKNOWN;
import static dev.tidemark.format.PaimonErrorCode.PAIMON_FAILED_AFTER_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * Fails each file operation of a statement in turn, on the workers and in the coordinator's last step. Afterwards every kept version
 * reads as before or as after, in Paimon too, the error does not deny a commit, and running the statement again finishes it.
 * The build tries a few faults of some statements, and the {@code long} profile all of them.
 */
@TestInstance(PER_CLASS)
final class TestStatementFaults
{
    private FaultyTrino trino;
    private Path copies;

    private enum Way
    {
        FAILS(1, false, false),
        LOSES_ITS_REPLY(1, true, false),
        KILLS_THE_SERVER(Integer.MAX_VALUE, true, false),
        FAILS_UNDER_RETRIES(1, false, true),
        // Long enough to leave the outcome of a commit unknown, so that the task is retried after it
        STARTS_AN_OUTAGE_UNDER_RETRIES(7, true, true);

        private final int failures;
        private final boolean afterEffect;
        private final boolean retries;

        Way(int failures, boolean afterEffect, boolean retries)
        {
            this.failures = failures;
            this.afterEffect = afterEffect;
            this.retries = retries;
        }
    }

    private record Fault(int operation, Way way) {}

    @BeforeAll
    void start(@TempDir Path folder)
            throws Exception
    {
        trino = new FaultyTrino(Files.createDirectory(folder.resolve("exchange")));
        copies = Files.createDirectory(folder.resolve("copies"));
    }

    @AfterAll
    void stop()
    {
        trino.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"INSERT", "MERGE", "RESCALE", "ROLLBACK_OF_REPLACE", "TAG_SCHEMA"})
    void testSomeOperations(Scenario scenario)
            throws IOException
    {
        failInTurn(scenario, 5);
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("chosenScenarios")
    void testEveryOperation(Scenario scenario)
            throws IOException
    {
        failInTurn(scenario, Integer.getInteger("tidemark.faults", Integer.MAX_VALUE));
    }

    @Test
    void testRetryAfterTheUpkeepFailedAppliesOnce()
    {
        for (Scenario scenario : List.of(Scenario.INSERT, Scenario.INSERT_APPENDS, Scenario.MERGE)) {
            FaultyFileSystem files = prepare(scenario);
            FaultyFileSystem undisturbed = files.copy();
            succeed(undisturbed, scenario.statement, false);

            // Only the upkeep lists the tags
            AtomicBoolean failed = new AtomicBoolean();
            files.before("list", "t/tag", () -> {
                failed.set(true);
                files.fail(0, 1, false);
            });
            succeed(files, scenario.statement, true);
            assertThat(failed).isTrue();
            assertThat(KeptVersions.read(files, Optional.empty()).latest()).isEqualTo(KeptVersions.read(undisturbed, Optional.empty()).latest());
        }
    }

    @Tag("long")
    @Test
    void testRetriedStatementKeepsItsAuthor()
    {
        // The first attempt fails before its data is committed, or between that and the compaction
        for (int failing = 1; failing <= 2; failing++) {
            FaultyFileSystem files = prepare(Scenario.INSERT_UNDER_VECTORS);
            Table table = FaultyTrino.catalog(files).tables(PaimonWarehouse.DATABASE).getFirst();
            Snapshot before = table.snapshots().latest().orElseThrow();
            AtomicBoolean failed = new AtomicBoolean();
            files.before("create", "snapshot-" + (before.id() + failing), () -> {
                failed.set(true);
                files.fail(0, 7, false);
            });
            succeed(files, Scenario.INSERT_UNDER_VECTORS.statement, true);
            assertThat(failed).isTrue();
            Authorship author = Authorship.of(table.snapshots().get(before.id() + 1));
            assertThat(author.queryId()).isPresent().isNotEqualTo(Authorship.of(before).queryId());
            assertThat(Authorship.of(table.snapshots().get(before.id() + 2))).isEqualTo(author);
        }
    }

    // -Dtidemark.scenarios chooses by name, and -Dtidemark.parts=12 -Dtidemark.part=5 takes every twelfth, starting with the sixth
    private static Stream<Scenario> chosenScenarios()
    {
        return Stream.of(Scenario.values())
                .filter(scenario -> scenario.name().matches(System.getProperty("tidemark.scenarios", ".*")))
                .filter(scenario -> scenario.ordinal() % Integer.getInteger("tidemark.parts", 1) == Integer.getInteger("tidemark.part", 0));
    }

    private void failInTurn(Scenario scenario, int mostFaults)
            throws IOException
    {
        FaultyFileSystem start = prepare(scenario);
        KeptVersions before = KeptVersions.read(start, Optional.empty());
        FaultyFileSystem undisturbed = start.copy();
        succeed(undisturbed, scenario.statement, false);
        List<Boolean> changes = undisturbed.heal();
        KeptVersions after = KeptVersions.read(undisturbed, Optional.empty());
        assertThat(changes).as("the statement changes files").contains(true);

        List<Fault> faults = new ArrayList<>();
        for (int operation = 0; operation < changes.size(); operation++) {
            for (Way way : Way.values()) {
                // Trino retries only what runs in tasks
                if ((changes.get(operation) || !way.afterEffect) && (!way.retries || !scenario.statement.matches("CALL.*|.* BRANCH .*"))) {
                    faults.add(new Fault(operation, way));
                }
            }
        }
        if (mostFaults < faults.size()) {
            // A sample takes writes, since most reads come before anything has happened
            Collections.shuffle(faults, Seeds.random());
            faults = faults.stream().filter(fault -> changes.get(fault.operation())).limit(mostFaults).toList();
        }
        Set<Map<String, Long>> checkedStates = new HashSet<>(Set.of(sizes(start)));
        for (Fault fault : faults) {
            FaultyFileSystem files = start.copy();
            files.fail(fault.operation(), fault.way().failures, fault.way().afterEffect);
            Optional<TrinoException> failure = trino.run(files, scenario.statement, fault.way().retries);
            files.heal();
            try {
                if (failure.isEmpty() || checkedStates.add(sizes(files))) {
                    check(scenario, files, failure, before, after);
                }
                else {
                    assertThat(failure.get().getErrorCode().getType()).isEqualTo(ErrorType.EXTERNAL);
                }
            }
            catch (RuntimeException | AssertionError e) {
                throw new AssertionError("%s, %s: %s".formatted(scenario, fault, failure.map(Throwable::getMessage).orElse("the statement succeeded")), e);
            }
        }
        System.out.println("%s: %s operations, %s faults".formatted(scenario, changes.size(), faults.size()));
    }

    private void check(Scenario scenario, FaultyFileSystem files, Optional<TrinoException> failure, KeptVersions before, KeptVersions after)
            throws IOException
    {
        KeptVersions now = checkVersions(scenario, files, before, after);
        assertThat(now.rows().keySet()).containsAll(Sets.intersection(before.rows().keySet(), after.rows().keySet()));
        assertThat(FaultyTrino.catalog(files).tables(PaimonWarehouse.DATABASE).stream().flatMap(table -> table.snapshots().all().stream()))
                .as("every snapshot names its query, whichever attempt made it")
                .allMatch(snapshot -> Authorship.of(snapshot).queryId().isPresent());
        Optional<ErrorCode> code = failure.map(TrinoException::getErrorCode);
        code.ifPresent(error -> assertThat(error.getType()).isEqualTo(ErrorType.EXTERNAL));
        // Under deletion vectors, committed rows show only once they are compacted
        if (failure.isPresent() && scenario == Scenario.INSERT_UNDER_VECTORS) {
            succeed(files, "ALTER TABLE t EXECUTE optimize", false);
            now = checkVersions(scenario, files, before, after);
        }
        if (code.isEmpty() || code.get().equals(PAIMON_FAILED_AFTER_COMMIT.toErrorCode())) {
            assertThat(now.latest()).as("the statement was said to be committed").isEqualTo(after.latest());
            assertThat(now.definitions()).isEqualTo(after.definitions());
        }
        else if (!code.get().equals(PAIMON_COMMIT_UNKNOWN.toErrorCode()) && scenario.unfinishedBranch().isEmpty()) {
            // A table whose creation was killed is left without rows
            Map<String, List<String>> withRows = Maps.filterEntries(
                    now.latest(), table -> before.latest().containsKey(table.getKey()) || table.getValue().size() > 1);
            assertThat(withRows).as("the statement was said to have failed").isEqualTo(before.latest());
            assertThat(scenario != Scenario.RESCALE || now.definitions().equals(before.definitions()))
                    .as("the bucket count changed without the files")
                    .isTrue();
        }

        boolean done = now.latest().equals(after.latest()) && now.definitions().equals(after.definitions());
        if (failure.isPresent() && (!done || scenario.isRepeatable())) {
            succeed(files, scenario == Scenario.CREATE_AS ? scenario.statement.replace("CREATE", "CREATE OR REPLACE") : scenario.statement, false);
            KeptVersions finished = checkVersions(scenario, files, before, after);
            assertThat(finished.latest()).isEqualTo(after.latest());
            assertThat(finished.definitions()).isEqualTo(after.definitions());
            Table table = FaultyTrino.catalog(files).tables(PaimonWarehouse.DATABASE).getFirst();
            assertThat(table.schemas().latest().id()).as("the schema that Paimon takes").isEqualTo(table.schemas().ids().getLast());
            assertThat(UnfinishedRollback.all(table)).isEmpty();
        }
    }

    private KeptVersions checkVersions(Scenario scenario, FaultyFileSystem files, KeptVersions before, KeptVersions after)
            throws IOException
    {
        KeptVersions now = KeptVersions.read(files, scenario.unfinishedBranch());
        now.rows().forEach((name, rows) -> {
            // A new snapshot holds the state before or after, and a new table may be empty
            String known = before.rows().containsKey(name) || name.contains("#") || name.contains("$") ? name : name.split("@")[0];
            if (before.rows().containsKey(known) || rows.size() > 1) {
                assertThat(rows).as(name).isIn(before.rows().get(known), after.rows().get(known));
            }
        });
        now.checkInPaimon(files, copies);
        return now;
    }

    private FaultyFileSystem prepare(Scenario scenario)
    {
        FaultyFileSystem files = new FaultyFileSystem();
        succeed(files, "CREATE SCHEMA " + PaimonWarehouse.DATABASE, false);
        scenario.setup.forEach(sql -> succeed(files, sql, false));
        return files;
    }

    private void succeed(FaultyFileSystem files, String sql, boolean retries)
    {
        trino.run(files, sql, retries).ifPresent(failure -> {
            throw failure;
        });
    }

    // Failures that leave the very same files need only one check
    private static Map<String, Long> sizes(FaultyFileSystem files)
    {
        return FaultyTrino.catalog(files).tables(PaimonWarehouse.DATABASE).stream()
                .flatMap(table -> table.storage().listFiles(table.location()).stream())
                .collect(toImmutableMap(file -> file.location().path(), FileEntry::length));
    }
}
