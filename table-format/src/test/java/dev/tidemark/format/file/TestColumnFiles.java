package dev.tidemark.format.file;

import com.sun.management.ThreadMXBean;
import dev.tidemark.format.file.open.ColumnFiles;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.type.Field;
import dev.tidemark.testing.Definitions;
import dev.tidemark.testing.MemoryFiles;
import dev.tidemark.testing.PlainValues;
import dev.tidemark.testing.Seeds;
import io.airlift.slice.Slices;
import io.trino.memory.context.AggregatedMemoryContext;
import io.trino.spi.TrinoException;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.roaringbitmap.RoaringBitmap;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.testing.MemoryFiles.input;
import static dev.tidemark.testing.MemoryFiles.open;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * How the readers of data files take a file. The module {@code conformance} runs these tests again on files that Paimon wrote.
 */
public class TestColumnFiles
{
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    @ParameterizedTest
    @EnumSource(value = FileFormat.class, names = {"ORC", "AVRO"})
    void testReadingByPosition(FileFormat format)
    {
        String columns = "n BIGINT, v STRING";
        List<Field> fields = Definitions.fields(columns);
        List<List<Object>> rows = IntStream.range(0, 23_000).mapToObj(n -> row(n, n % 7 == 0 ? null : "v" + n)).toList();
        byte[] bytes = write(format, columns, rows, "orc.row.index.stride=" + orcRowGroupRows(), "orc.stripe.row.count=5000");
        Random random = Seeds.random();
        try (ColumnFile file = open(bytes, format, fields)) {
            assertThat(file.rowCount()).isEqualTo(23_000);
            RoaringBitmap candidates = file.candidateRows(TupleDomain.withColumnDomains(Map.of(0, Domain.singleValue(BIGINT, 12_345L))));
            assertThat(candidates.contains(12_345)).isTrue();
            assertThat(candidates.getCardinality()).isEqualTo(format == FileFormat.ORC ? orcRowGroupRows() : 23_000);

            for (int position = 0; position < 20_000; position += random.nextInt(600)) {
                int count = random.nextInt(1, 2_500);
                ColumnBatch batch = file.read(position, count);
                int column = random.nextInt(2);
                for (int row = 0; row < count; row++, position++) {
                    Object expected = column == 0 ? (Object) (long) position : position % 7 == 0 ? null : "v" + position;
                    assertThat(PlainValues.read(fields.get(column).type().storedType(), batch.column(column), row)).isEqualTo(expected);
                }
            }
        }
    }

    /**
     * Neither format has checksums, so a changed byte may go unnoticed. It may not become any other failure, or a large allocation.
     */
    @ParameterizedTest
    @CsvSource({"ORC,none", "ORC,zstd", "AVRO,null", "AVRO,zstd", "AVRO,snappy"})
    void testDamage(FileFormat format, String compression)
    {
        String columns = "n BIGINT NOT NULL, v STRING, a ARRAY<STRING>, m MAP<INT, BYTES>";
        List<Field> fields = Definitions.fields(columns);
        List<List<Object>> rows = IntStream.range(0, 100)
                .mapToObj(n -> row(
                        n % 13 * 3_000_000_019L,
                        n % 5 == 0 ? null : "é" + n % 7,
                        n % 6 == 0 ? null : Collections.nCopies(n % 4, "PO-" + n % 9),
                        n % 7 == 0 ? null : Map.of(n % 4L, Slices.utf8Slice("x".repeat(n % 3)))))
                .toList();
        byte[] intact = write(format, columns, rows, "file.compression=" + compression);

        Seeds.repeat(300, (trial, random, _) -> {
            boolean cut = trial % 10 == 0;
            byte[] damaged = Arrays.copyOf(intact, cut ? random.nextInt(intact.length) : intact.length);
            for (int bytes = cut ? 0 : random.nextInt(1, 5), start = random.nextInt(intact.length - 4); bytes > 0; bytes--) {
                damaged[start + bytes] = (byte) (random.nextBoolean() ? 0xFF : random.nextInt());
            }
            AggregatedMemoryContext memory = newSimpleAggregatedMemoryContext();
            long allocated = THREADS.getCurrentThreadAllocatedBytes();
            try (ColumnFile file = ColumnFiles.open(input(damaged), format, fields, Options.EMPTY, OptionalInt.of(100), FooterCache.NONE, memory)) {
                ColumnBatch batch = file.read(0, 100);
                IntStream.range(0, fields.size()).forEach(column -> assertThat(batch.column(column).getPositionCount()).isEqualTo(100));
                assertThat(cut).as("a file that is cut short reads").isFalse();
            }
            catch (TrinoException e) {
                assertThat(e.getErrorCode().getName()).as("%s", e).isIn("PAIMON_BAD_DATA", "NOT_SUPPORTED");
                assertThat(e).hasMessageContaining("the-file");
            }
            assertThat(THREADS.getCurrentThreadAllocatedBytes() - allocated).isLessThan(100 << 20);
        });
    }

    // Tidemark's writer has no option for it
    protected int orcRowGroupRows()
    {
        return 10_000;
    }

    protected byte[] write(FileFormat format, String columns, List<List<Object>> rows, String... options)
    {
        return MemoryFiles.write(format, Definitions.fields(columns), rows, options);
    }
}
