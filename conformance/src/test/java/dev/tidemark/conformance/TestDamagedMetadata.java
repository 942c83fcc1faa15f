package dev.tidemark.conformance;

import com.sun.management.ThreadMXBean;
import dev.tidemark.format.io.MetadataCache;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Change;
import dev.tidemark.testing.Seeds;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.writer.TableRows;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.VarcharType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.spi.ErrorType.INTERNAL_ERROR;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Damages each metadata, index and data file of a table that Paimon wrote. A read then gives the right rows or an error that names the file.
 * <p>
 * Paimon's JSON and Avro files have no checksum, so a changed bit can make another valid file. Such damage is held only to the caps.
 */
final class TestDamagedMetadata
{
    private static final int ROUNDS = Seeds.count(2);
    private static final long MAX_ALLOCATED_BYTES = 64L << 20;
    private static final Duration MAX_CPU_TIME = Duration.ofSeconds(10);
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    // As the length of Avro, and as four bytes of either order
    private static final byte[] HUGE_LENGTH = {(byte) 0xFE, (byte) 0xFF, (byte) 0xFF, (byte) 0xFF, 0x07, 0x7F, (byte) 0xFF, (byte) 0xFF, 0x7F};

    private final Random random = Seeds.random();

    @ParameterizedTest
    @ValueSource(strings = {"manifest.compression=zstd", "manifest.compression=null deletion-vectors.bitmap64=true file-index.in-manifest-threshold=1b"})
    void testRightRowsOrNamedError(String options, @TempDir Path directory)
            throws IOException
    {
        PaimonTable source = new PaimonWarehouse(directory).create(
                "orders",
                "plant STRING, id INT, status STRING",
                ("primary-key=plant,id partition=plant bucket=1 deletion-vectors.enabled=true file-index.bitmap.columns=status " + options).split(" "));
        source.commit(IntStream.range(0, 40).mapToObj(id -> Change.insert("plant" + id % 2, id, "open")).toList()).tag("shift");
        source.commit(Change.insert("plant0", 2, "done"), Change.delete("plant1", 3, "open"));
        source.setOptions("snapshot.time-retained=2h");
        Warehouse warehouse = Warehouse.inFolder(directory).withCache(new MetadataCache(0));
        List<List<Object>> expected = read(warehouse);
        assertThat(expected).hasSize(39 + 40 + 1);

        Set<String> kindsThatFailed = new TreeSet<>();
        for (Path file : files(source.location())) {
            byte[] original = Files.readAllBytes(file);
            Files.delete(file);
            check(warehouse, file, expected, "missing", true);
            for (int round = 0; round < ROUNDS; round++) {
                Files.write(file, Arrays.copyOf(original, round == 0 ? 0 : random.nextInt(original.length)));
                if (!check(warehouse, file, expected, "cut short", true)) {
                    kindsThatFailed.add(file.getFileName().toString().replaceFirst("-([0-9a-f]{8}-.*|\\d+|shift)$", ""));
                }
                Files.write(file, overwritten(original, noise(original.length)));
                check(warehouse, file, expected, "noise", true);
                Files.write(file, overwritten(original, HUGE_LENGTH));
                check(warehouse, file, expected, "a huge length", isChecked(file));
                byte[] flipped = original.clone();
                flipped[random.nextInt(flipped.length)] ^= (byte) (1 << random.nextInt(8));
                Files.write(file, flipped);
                check(warehouse, file, expected, "one bit", isChecked(file));
            }
            Files.write(file, original);
        }
        assertThat(kindsThatFailed).contains("schema", "snapshot", "tag", "manifest-list", "manifest", "index-manifest", "index", "data");
    }

    /**
     * @return whether the read gave rows
     */
    private static boolean check(Warehouse warehouse, Path file, List<List<Object>> expected, String damage, boolean detectable)
    {
        String what = damage + ": " + file.getFileName();
        long allocated = THREADS.getTotalThreadAllocatedBytes();
        long cpu = THREADS.getCurrentThreadCpuTime();
        try {
            List<List<Object>> rows = read(warehouse);
            if (detectable) {
                assertThat(rows).as(what).isEqualTo(expected);
            }
            return true;
        }
        catch (TrinoException e) {
            assertThat(e.getErrorCode().getType()).as(what).isNotEqualTo(INTERNAL_ERROR);
            if (detectable) {
                // A tag that is gone has been deleted, as far as anyone can tell
                assertThat(e.getMessage()).as(what).containsAnyOf(file.getFileName().toString(), "Tag 'shift'");
            }
            return false;
        }
        finally {
            assertThat(THREADS.getTotalThreadAllocatedBytes() - allocated).as(what).isLessThan(MAX_ALLOCATED_BYTES);
            assertThat(Duration.ofNanos(THREADS.getCurrentThreadCpuTime() - cpu)).as(what).isLessThan(MAX_CPU_TIME);
        }
    }

    private static List<List<Object>> read(Warehouse warehouse)
    {
        // A Table keeps the schemas that it has read, so each read takes a new one
        TableRows table = TableRows.uncached(warehouse.table("orders"));
        TableState latest = TableState.resolve(table.table(), Version.LATEST);
        TupleDomain<Integer> done = TupleDomain.withColumnDomains(Map.of(2, Domain.singleValue(VarcharType.VARCHAR, Slices.utf8Slice("done"))));
        return Stream.of(
                        table.rows(latest, latest.schema().fields(), TupleDomain.all()).stream(),
                        table.rows(latest, latest.schema().fields(), done).stream().filter(row -> row.contains("done")),
                        table.rows(new Version.AtTag("shift")).stream())
                .flatMap(rows -> rows.sorted(Comparator.comparing(List::toString)))
                .toList();
    }

    // Deletion vectors have a checksum, and hints are never trusted
    private static boolean isChecked(Path file)
    {
        return file.getParent().endsWith("index") || file.endsWith("EARLIEST");
    }

    private byte[] overwritten(byte[] original, byte[] patch)
    {
        byte[] damaged = original.clone();
        int length = Math.min(patch.length, original.length);
        System.arraycopy(patch, 0, damaged, random.nextInt(original.length - length + 1), length);
        return damaged;
    }

    private byte[] noise(int length)
    {
        byte[] noise = new byte[length];
        random.nextBytes(noise);
        return noise;
    }

    private static List<Path> files(Path table)
            throws IOException
    {
        try (Stream<Path> files = Files.walk(table)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }
}
