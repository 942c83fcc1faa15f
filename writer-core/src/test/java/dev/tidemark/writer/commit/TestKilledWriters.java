package dev.tidemark.writer.commit;

import com.google.common.base.Stopwatch;
import com.google.common.math.LongMath;
import dev.tidemark.format.io.Storage;
import dev.tidemark.format.snapshot.Consumers;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.JavaProcess;
import dev.tidemark.writer.NumberTable;
import dev.tidemark.writer.TableCommit;
import dev.tidemark.writer.upkeep.Expiry;
import io.airlift.log.Logger;
import io.trino.spi.TrinoException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Four processes add to the same keys of a summing table while a fifth compacts and expires, and any of them may be killed at any moment.
 */
@Tag("long")
final class TestKilledWriters
{
    private static final int WRITERS = 4;
    private static final int KEYS = 8;
    private static final int COMMITS_PER_KILL = 50;

    @ParameterizedTest
    @CsvSource({"bucket=2, 200", "bucket=-1 dynamic-bucket.target-row-num=5 deletion-vectors.enabled=true, 40"})
    void testSumsAreExact(String options, int commits, @TempDir Path directory)
            throws Exception
    {
        String common = "primary-key=k merge-engine=aggregation fields.v.aggregate-function=sum snapshot.num-retained.min=3 snapshot.time-retained=2s ";
        NumberTable orders = open(directory.toString()).create("k,v", (common + options).split(" "));
        Random random = Seeds.random();
        List<Process> processes = new ArrayList<>();
        int kills = 0;
        try {
            for (int role = 0; role <= WRITERS; role++) {
                processes.add(start(directory, role, commits));
            }
            Stopwatch elapsed = Stopwatch.createStarted();
            // Kills follow progress rather than time, so that a slow machine does not kill every process while it starts
            long nextKill = COMMITS_PER_KILL;
            while (processes.subList(0, WRITERS).stream().anyMatch(Process::isAlive)) {
                assertThat(elapsed.elapsed()).isLessThan(Duration.ofMinutes(30));
                MILLISECONDS.sleep(100 + random.nextInt(100));
                int role = random.nextInt(WRITERS + 1);
                if (orders.latestId() >= nextKill && processes.get(role).isAlive()) {
                    processes.get(role).destroyForcibly().waitFor();
                    processes.set(role, start(directory, role, commits));
                    nextKill += COMMITS_PER_KILL + random.nextInt(commits / 2);
                    kills++;
                }
            }
            for (int role = 0; role <= WRITERS; role++) {
                assertThat(role == WRITERS ? processes.get(role).isAlive() : processes.get(role).exitValue() == 0)
                        .as(Files.readString(log(directory, role)))
                        .isTrue();
            }
        }
        finally {
            for (Process process : processes) {
                process.destroyForcibly().waitFor();
            }
        }

        long sum = IntStream.range(0, WRITERS).mapToLong(TestKilledWriters::amount).sum() * commits;
        assertThat(orders.rows()).containsExactlyElementsOf(IntStream.range(0, KEYS).mapToObj(key -> key + "," + sum).toList());
        assertThat(kills).isPositive();
        Logger.get(TestKilledWriters.class).info("%s kills, %s snapshots", kills, orders.latestId());
        assertThat(orders.table().snapshots().earliest().orElseThrow().id()).as("expiry ran").isGreaterThan(commits);
        orders.removeOrphans();
        orders.table().snapshots().ids().forEach(id -> assertThat(orders.rows(new Version.AtSnapshot(id))).hasSize(KEYS));
    }

    static void main(String[] arguments)
            throws InterruptedException
    {
        NumberTable orders = open(arguments[0]);
        int role = Integer.parseInt(arguments[1]);
        while (role == WRITERS) {
            try {
                orders.compact();
            }
            catch (TrinoException e) {
                // A compaction may be so slow that its inputs expire
                if (!Storage.isMissingFile(e)) {
                    throw e;
                }
            }
            new Expiry(orders.table(), orders.clock()).expire();
            MILLISECONDS.sleep(1000);
        }

        // A consumer keeps the user's last snapshot, and so its identifier, from expiring while the process is down
        String user = "writer-" + role;
        Consumers consumers = orders.table().consumers();
        if (consumers.nextSnapshot(user).isEmpty()) {
            consumers.set(user, 1);
        }
        if (consumers.nextSnapshot(user).orElseThrow() == Long.MAX_VALUE) {
            return;
        }
        TableCommit commit = new TableCommit(orders.table(), orders.schema(), orders.clock(), user);
        String[] records = IntStream.range(0, KEYS).mapToObj(key -> key + "," + amount(role)).toArray(String[]::new);
        for (long identifier = Math.max(1, commit.lastIdentifier().orElse(0)); identifier <= Long.parseLong(arguments[2]); identifier++) {
            CommitResult result = commit.commitWithoutUpkeep(CommitRequest.of(identifier, orders.prepare(records)));
            if (!result.repeated()) {
                consumers.set(user, result.snapshots().getFirst().id());
            }
        }
        consumers.set(user, Long.MAX_VALUE);
    }

    // Each writer has its own digits in the sum
    private static long amount(int role)
    {
        return LongMath.pow(10_000, role);
    }

    private static NumberTable open(String directory)
    {
        return new NumberTable(Warehouse.inFolder(Path.of(directory, "warehouse")), Clock.systemUTC());
    }

    private static Path log(Path directory, int role)
    {
        return directory.resolve("process-" + role + ".log");
    }

    private static Process start(Path directory, int role, int commits)
            throws IOException
    {
        return JavaProcess.start(TestKilledWriters.class, log(directory, role), directory.toString(), String.valueOf(role), String.valueOf(commits));
    }
}
