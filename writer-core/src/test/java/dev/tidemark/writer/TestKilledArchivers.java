package dev.tidemark.writer;

import com.google.common.base.Stopwatch;
import dev.tidemark.reader.Seam;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.upkeep.Expiry;
import dev.tidemark.writer.upkeep.HistoryUpkeep;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Two processes archive and expire a table without pause, and are killed at any moment, while this one writes it and queries its history.
 */
@Tag("long")
final class TestKilledArchivers
{
    private static final int KILLS = 5;

    @Test
    void testNoInstantIsLost(@TempDir Path directory)
            throws Exception
    {
        String options = "primary-key=k bucket=2 merge-engine=aggregation fields.v.aggregate-function=sum write-only=true"
                + " tidemark.history.retention=1d snapshot.num-retained.min=2";
        NumberTable orders = open(directory.toString()).create("k,v", options.split(" "));
        RecordedHistory history = new RecordedHistory(orders);
        Random random = Seeds.random();
        List<Process> archivers = new ArrayList<>();
        try {
            archivers.add(start(directory, 0));
            archivers.add(start(directory, 1));
            // Kills follow progress rather than time, so that a slow machine does not kill every process while it starts
            for (int kills = 0; kills < Seeds.count(KILLS); kills++) {
                int victim = random.nextInt(2);
                await(archivers, directory, () -> Files.readString(log(directory, victim)).contains("archiving"));
                long before = lastArchivedId(orders);
                for (int commit = 0; commit < 3; commit++) {
                    orders.write(random.nextInt(6) + ",1", random.nextInt(6) + ",10");
                    history.record();
                    MILLISECONDS.sleep(2);
                }
                orders.compact();
                await(archivers, directory, () -> lastArchivedId(orders) > before);
                MILLISECONDS.sleep(random.nextInt(100));
                assertThat(archivers.get(victim).isAlive()).as(Files.readString(log(directory, victim))).isTrue();
                archivers.get(victim).destroyForcibly().waitFor();
                archivers.set(victim, start(directory, victim));
                history.checkHistoryTables();
            }
        }
        finally {
            for (Process archiver : archivers) {
                archiver.destroyForcibly().waitFor();
            }
        }
        history.checkAll();
        new Expiry(orders.table(), orders.clock()).expireOlderThan(Duration.ZERO);
        orders.removeOrphans();
        assertThat(orders.table().snapshots().ids()).hasSize(2);
        history.of(open(directory.toString())).checkAll();
    }

    static void main(String[] arguments)
            throws InterruptedException
    {
        NumberTable orders = open(arguments[0]);
        while (true) {
            ArchiveScene.LIMITS.apply(() -> {
                WrittenTable.withMemory(new HistoryUpkeep(orders.table(), orders.clock())::archive);
                new Expiry(orders.table(), orders.clock()).expireOlderThan(Duration.ZERO);
            });
            System.out.println("archiving");
            MILLISECONDS.sleep(30);
        }
    }

    private static void await(List<Process> archivers, Path directory, Callable<Boolean> condition)
            throws Exception
    {
        Stopwatch elapsed = Stopwatch.createStarted();
        while (!condition.call()) {
            assertThat(elapsed.elapsed()).isLessThan(Duration.ofMinutes(10));
            for (int role = 0; role < archivers.size(); role++) {
                assertThat(archivers.get(role).isAlive()).as(Files.readString(log(directory, role))).isTrue();
            }
            MILLISECONDS.sleep(20);
        }
    }

    private static long lastArchivedId(NumberTable orders)
    {
        return Seam.of(orders.table()).map(seam -> seam.last().snapshot().id()).orElse(0L);
    }

    private static NumberTable open(String directory)
    {
        return new NumberTable(Warehouse.inFolder(Path.of(directory, "warehouse")), Clock.systemUTC());
    }

    private static Path log(Path directory, int role)
    {
        return directory.resolve("process-" + role + ".log");
    }

    private static Process start(Path directory, int role)
            throws IOException
    {
        return JavaProcess.start(TestKilledArchivers.class, log(directory, role), directory.toString());
    }
}
