package dev.tidemark.trino.sql;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;

import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The caches as an operator sees them: through their limits and their JMX counters.
 */
final class TestCaches
{
    private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();

    @BeforeAll
    static void createTable()
    {
        Sql.create("cached", "id INT, n INT", "primary-key=id", "bucket=8", "write-only=true")
                .with(IntStream.range(0, 400).mapToObj(id -> insert(id, 1)).toList())
                .with(IntStream.range(0, 200).mapToObj(id -> insert(2 * id, 2)).toList());
    }

    @Test
    void testRepeatIsServedUntilFlushed()
            throws JMException
    {
        ObjectName caches = queryTwice("roomy");
        assertThat(counter(caches, "MergeMisses")).isEqualTo(8);
        assertThat(counter(caches, "MergeHits")).isEqualTo(8);
        assertThat(counter(caches, "MetadataHits")).isPositive();
        // One chunk of each of two files in each bucket
        assertThat(List.of(counter(caches, "ColumnMisses"), counter(caches, "ColumnHits"))).containsOnly(16L);
        assertThat(List.of(counter(caches, "MergeBytes"), counter(caches, "ColumnBytes"), counter(caches, "MetadataBytes"))).allMatch(bytes -> bytes > 0);

        BEANS.invoke(caches, "flush", new Object[0], new String[0]);
        assertThat(List.of(counter(caches, "MergeBytes"), counter(caches, "ColumnBytes"), counter(caches, "MetadataBytes"))).containsOnly(0L);
    }

    @Test
    void testLimitsHold()
            throws JMException
    {
        ObjectName caches = queryTwice("cramped", "paimon.merge-cache.max-size=4kB", "paimon.metadata-cache.max-size=16kB", "paimon.column-cache.max-size=4kB");
        assertThat(counter(caches, "ColumnBytes")).isBetween(1L, 4096L);
        assertThat(counter(caches, "MergeBytes")).isBetween(1L, 4096L);
        assertThat(counter(caches, "MetadataBytes")).isBetween(1L, 16_384L);
        assertThat(counter(caches, "MergeEvictions")).isPositive();
        assertThat(counter(caches, "MetadataEvictions")).isPositive();
    }

    @Test
    void testOff()
            throws JMException
    {
        ObjectName caches = queryTwice("uncached", "paimon.merge-cache.max-size=0B", "paimon.metadata-cache.max-size=0B", "paimon.column-cache.max-size=0B");
        for (String name : List.of("MergeHits", "MergeBytes", "ColumnHits", "ColumnBytes", "MetadataHits", "MetadataBytes")) {
            assertThat(counter(caches, name)).as(name).isZero();
        }
    }

    private static ObjectName queryTwice(String catalog, String... properties)
            throws JMException
    {
        Sql.createCatalog(catalog, properties);
        for (int run = 0; run < 2; run++) {
            assertThat(SQL.value("SELECT sum(n) FROM %s.test.cached", catalog)).isEqualTo(600L);
        }
        return new ObjectName("trino.plugin.paimon:type=CacheStatistics,name=" + catalog);
    }

    private static long counter(ObjectName caches, String name)
            throws JMException
    {
        return (long) BEANS.getAttribute(caches, name);
    }
}
