package dev.tidemark.benchmarks;

import io.trino.testing.QueryRunner;

import java.util.List;

/**
 * What the records of one key cost under functions whose result grows, and what an update of one row costs in a table that folds its records.
 */
final class FoldCosts
{
    private static final int RECORDS = 4_000;
    private static final int KEYS = 50_000;

    private FoldCosts() {}

    static List<Cost> prepare(CostBench bench)
            throws Exception
    {
        String text = "lpad(CAST(n AS varchar), 39, 'x')";
        return List.of(
                oneKey(bench, "listagg", "varchar", text, false),
                oneKey(bench, "listagg", "varchar", text, true),
                oneKey(bench, "collect", "array(varchar)", "ARRAY[%s]".formatted(text), false),
                oneKey(bench, "collect", "array(varchar)", "ARRAY[%s]".formatted(text), true),
                oneKey(bench, "merge_map", "map(bigint, varchar)", "MAP(ARRAY[n], ARRAY[%s])".formatted(text), false),
                oneRow(bench, "partial-update", ""),
                oneRow(bench, "aggregation", "WITH (aggregate_function = 'sum')"));
    }

    private static Cost oneKey(CostBench bench, String function, String type, String value, boolean distinct)
            throws Exception
    {
        QueryRunner trino = bench.trino();
        String subject = "`INSERT` of %%s values for one key, %s`%s`".formatted(distinct ? "distinct " : "", function);
        return Cost.tenfold(subject, RECORDS, Cost.LINEAR, Clock::cpu, records -> {
            String table = "%s_%s_%s".formatted(function, distinct, records);
            trino.execute(("CREATE TABLE %s (k bigint, v %s WITH (aggregate_function = '%s')) WITH (primary_key = ARRAY['k'], bucket = '1', "
                    + "merge_engine = 'aggregation', write_only = 'true', extra_properties = MAP(ARRAY['fields.v.distinct'], ARRAY['%s']))")
                    .formatted(table, type, function, distinct));
            return () -> Cost.timed(() -> trino.execute("INSERT INTO %s SELECT 1, %s FROM %s".formatted(table, value, numbers(records))));
        });
    }

    private static Cost oneRow(CostBench bench, String engine, String column)
            throws Exception
    {
        QueryRunner trino = bench.trino();
        return Cost.tenfold("`UPDATE` of one row of %%s, `%s`".formatted(engine), KEYS, Cost.FLAT, Clock::wall, keys -> {
            String table = "update_%s_%s".formatted(engine.replace('-', '_'), keys);
            trino.execute(("CREATE TABLE %s (k bigint, n bigint %s, note varchar) "
                    + "WITH (primary_key = ARRAY['k'], bucket = '1', merge_engine = '%s')").formatted(table, column, engine));
            trino.execute("INSERT INTO %s SELECT n, n, to_hex(md5(to_big_endian_64(n))) FROM %s".formatted(table, numbers(keys)));
            return () -> Cost.timed(() -> trino.execute("UPDATE %s SET n = n + 1 WHERE k = %s".formatted(table, keys / 2)));
        });
    }

    private static String numbers(int count)
    {
        return "TABLE(sequence(start => 1, stop => %s)) t(n)".formatted(count);
    }
}
