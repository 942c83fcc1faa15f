package dev.tidemark.benchmarks;

import io.trino.plugin.tpch.TpchPlugin;
import io.trino.testing.QueryRunner;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static java.util.stream.Collectors.joining;

/**
 * The TPC-H tables, as Iceberg tables and as key tables with the same rows. A key table has a compacted base in which 14% of the rows
 * are out of date, and three commits that bring them up to date and are not compacted.
 */
final class TpchTables
{
    private static final int UPDATED_PERCENT = 14;
    private static final int UPDATES = 3;

    private static final List<Definition> TABLES = List.of(
            new Definition("region", List.of("r_regionkey"), 1, "r_name"),
            new Definition("nation", List.of("n_nationkey"), 1, "n_name"),
            new Definition("supplier", List.of("s_suppkey"), 1, "s_acctbal"),
            new Definition("customer", List.of("c_custkey"), Warehouse.BUCKETS, "c_acctbal"),
            new Definition("part", List.of("p_partkey"), Warehouse.BUCKETS, "p_size"),
            new Definition("partsupp", List.of("ps_partkey", "ps_suppkey"), Warehouse.BUCKETS, "ps_availqty"),
            new Definition("orders", List.of("o_orderkey"), Warehouse.BUCKETS, "o_totalprice"),
            new Definition("lineitem", List.of("l_orderkey", "l_linenumber"), Warehouse.BUCKETS, "l_quantity"));

    private final String schema;
    private final String source;
    private final Path marker;

    /**
     * @param key its first column chooses the bucket
     * @param stale the column that is null in a row that is out of date
     */
    private record Definition(String name, List<String> key, int buckets, String stale) {}

    TpchTables(Warehouse warehouse, double scale)
    {
        this.source = "sf" + BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
        this.schema = "tpch_" + source.replace('.', '_');
        this.marker = warehouse.root().resolve(schema + ".complete");
    }

    String schema()
    {
        return schema;
    }

    /**
     * Writes the tables unless they are there.
     */
    void prepare(QueryRunner trino)
            throws IOException
    {
        if (Files.exists(marker)) {
            return;
        }
        trino.installPlugin(new TpchPlugin());
        // Sums of decimals are the same in any order, so the answers can be compared
        trino.createCatalog("tpch", "tpch", Map.of("tpch.column-naming", "STANDARD", "tpch.double-type-mapping", "DECIMAL"));
        for (String catalog : List.of("iceberg", "paimon")) {
            trino.execute("DROP SCHEMA IF EXISTS %s.%s CASCADE".formatted(catalog, schema));
            trino.execute("CREATE SCHEMA %s.%s".formatted(catalog, schema));
        }
        TABLES.forEach(table -> write(trino, table));
        Files.createFile(marker);
    }

    private void write(QueryRunner trino, Definition table)
    {
        String iceberg = "iceberg.%s.%s".formatted(schema, table.name());
        String paimon = "paimon.%s.%s".formatted(schema, table.name());
        trino.execute("CREATE TABLE %s WITH (format = 'PARQUET', compression_codec = 'ZSTD') AS TABLE tpch.\"%s\".%s".formatted(iceberg, source, table.name()));

        String draw = "bitwise_and(from_big_endian_64(xxhash64(to_big_endian_64(%s))), 1048575) %% %s"
                .formatted(String.join(" * 1000003 + ", table.key()), 100 * UPDATES);
        String columns = trino.execute("DESCRIBE " + iceberg).getMaterializedRows().stream()
                .map(row -> (String) row.getField(0))
                .map(column -> column.equals(table.stale()) ? "if(%s >= %s, %s) AS %3$s".formatted(draw, UPDATED_PERCENT * UPDATES, column) : column)
                .collect(joining(", "));
        String key = table.key().stream().collect(joining("', '", "ARRAY['", "']"));
        trino.execute("CREATE TABLE %s WITH (primary_key = %s, bucket = '%s', bucket_key = '%s', write_only = 'true') AS SELECT %s FROM %s"
                .formatted(paimon, key, table.buckets(), table.key().getFirst(), columns, iceberg));
        trino.execute("ALTER TABLE %s EXECUTE optimize".formatted(paimon));
        for (int update = 0; update < UPDATES; update++) {
            trino.execute("INSERT INTO %s SELECT * FROM %s WHERE %s / %s = %s".formatted(paimon, iceberg, draw, UPDATED_PERCENT, update));
        }
    }
}
