package dev.tidemark.benchmarks;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.tidemark.benchmarks.Samples.Timed;
import dev.tidemark.benchmarks.SqlServer.Catalog;
import picocli.CommandLine.Option;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

import static java.util.function.Function.identity;

/**
 * What a SQL user gets from uncompacted key tables: beside Iceberg tables of the merged rows in the same Trino, and beside Paimon's bare reader.
 */
final class SqlBenchmark
{
    private static final double WARMUP_MILLIS = 1500;
    private static final int MAX_WARMUPS = 10;
    private static final int SERVER_WARMUPS = 25;

    @Option(names = "--sql-measures", split = ",", description = "What the part sql measures")
    private Set<Measure> measures = EnumSet.allOf(Measure.class);

    @Option(names = "--sql-queries", split = ",", description = "Its queries on the TPC-H tables, by name, such as q6 or last-50; all if none is given")
    private Set<String> names = Set.of();

    @Option(names = "--sql-catalogs", split = ",", description = "Its rivals to Iceberg: PAIMON repeats the query, NO_COLUMNS does so without the column cache")
    private Set<Catalog> catalogs = EnumSet.complementOf(EnumSet.of(Catalog.ICEBERG));

    @Option(names = "--sql-scale", description = "The scale of its TPC-H tables")
    private double scale = 1;

    enum Measure
    {
        TPCH,
        DASHBOARD,
        SERVER,
        LAYOUTS,
    }

    /**
     * Why the options cannot be run, if that is so.
     */
    Optional<String> problem()
            throws IOException
    {
        if (measures.isEmpty() || catalogs.isEmpty() || catalogs.contains(Catalog.ICEBERG) || scale <= 0) {
            return Optional.of("--sql-measures needs a name, --sql-catalogs one other than ICEBERG, and --sql-scale must be positive");
        }
        List<String> known = Stream.concat(SqlQuery.tpch().stream(), SqlQuery.dashboard().stream()).map(SqlQuery::name).toList();
        return known.containsAll(names) ? Optional.empty() : Optional.of("--sql-queries takes these names: " + String.join(", ", known));
    }

    String run(Warehouse warehouse, int rounds)
            throws Exception
    {
        List<String> reports = new ArrayList<>();
        try (SqlServer server = new SqlServer(warehouse)) {
            TpchTables tables = new TpchTables(warehouse, scale);
            for (Measure measure : measures) {
                reports.add(switch (measure) {
                    case TPCH -> besideIceberg(server, tables, SqlQuery.tpch(), true, rounds);
                    case DASHBOARD -> besideIceberg(server, tables, SqlQuery.dashboard(), false, rounds);
                    case SERVER -> besidePaimon(server, warehouse, rounds);
                    case LAYOUTS -> LayoutBenchmark.run(server, warehouse, catalogs, rounds);
                });
                // The next measure starts with the whole heap
                server.flush(Catalog.PAIMON);
            }
        }
        return String.join("\n", reports);
    }

    private String besideIceberg(SqlServer server, TpchTables tables, List<SqlQuery> all, boolean withMean, int rounds)
            throws Exception
    {
        List<SqlQuery> queries = all.stream().filter(query -> names.isEmpty() || names.contains(query.name())).toList();
        if (queries.isEmpty()) {
            return "";
        }
        tables.prepare(server.trino());
        List<Catalog> contenders = Stream.concat(Stream.of(Catalog.ICEBERG), catalogs.stream()).toList();
        Map<SqlQuery, List<Samples>> results = new LinkedHashMap<>();
        for (SqlQuery query : queries) {
            List<Callable<Timed>> tasks = Lists.transform(contenders, catalog -> () -> {
                Timed timed = server.execute(catalog, tables.schema(), query.sql());
                // Rows that an ORDER BY ties may come in any order
                Multiset<?> rows = ImmutableMultiset.copyOf((List<?>) timed.result());
                return new Timed(query.determinate() ? rows : rows.size(), timed.clock());
            });
            // A short query needs more runs before its code is compiled, and before its median is steady
            double millis = Samples.interleave(tasks, 0, 1, true).getFirst().median(Clock::wall);
            int warmups = (int) Math.min(MAX_WARMUPS, WARMUP_MILLIS / millis);
            results.put(query, Samples.interleave(tasks, warmups, rounds + warmups, true));
        }
        return table("CPU", Clock::cpu, contenders, results, withMean) + "\n" + table("Wall", Clock::wall, contenders, results, withMean);
    }

    private static String table(String title, ToDoubleFunction<Clock> time, List<Catalog> contenders, Map<SqlQuery, List<Samples>> results, boolean withMean)
    {
        List<String> labels = Stream.concat(contenders.stream().map(Catalog::label), Stream.of("Target, of CPU")).toList();
        StringBuilder table = Report.header(title + " ms (times Iceberg's)", labels);
        double[] logarithms = new double[contenders.size()];
        results.forEach((query, samples) -> {
            List<String> cells = new ArrayList<>(List.of(samples.getFirst().describe(time)));
            for (int rival = 1; rival < samples.size(); rival++) {
                cells.add(samples.get(rival).compare(samples.getFirst(), time));
                logarithms[rival] += Math.log(samples.get(rival).median(time) / samples.getFirst().median(time));
            }
            cells.add(String.valueOf(query.target()));
            table.append(Report.row(query.name(), cells));
        });
        if (withMean) {
            Stream<String> means = Arrays.stream(logarithms).mapToObj(sum -> String.format(Locale.ROOT, "%.2f", Math.exp(sum / results.size())));
            table.append(Report.row("Geometric mean", Stream.concat(means, Stream.of(String.valueOf(SqlQuery.TPCH_MEAN_TARGET))).toList()));
        }
        return table.toString();
    }

    /**
     * Here the time is the whole process's: planning, the client, HTTP and garbage collection count against Tidemark.
     */
    private String besidePaimon(SqlServer server, Warehouse warehouse, int rounds)
            throws Exception
    {
        String sql = "SELECT sum(quantity), sum(machine_id) FROM ";
        Scan scan = new Scan(List.of(Column.QUANTITY, Column.MACHINE_ID), List.of(), 1);
        List<String> labels = Stream.of(Stream.of("Paimon's reader"), catalogs.stream().map(Catalog::label), Stream.of("Target")).flatMap(identity()).toList();
        StringBuilder table = Report.header("The whole server, 2 columns: CPU ms (times less than Paimon's)", labels);
        for (Map.Entry<Shape, String> target : ImmutableMap.of(Shape.UPDATED, "5", Shape.UNEVEN, "12", Shape.SKEWED, "-").entrySet()) {
            Shape shape = target.getKey();
            warehouse.prepare(shape);
            List<Callable<Timed>> queries = catalogs.stream()
                    .map(catalog -> wholeProcess(() -> server.execute(catalog, Warehouse.DATABASE, sql + shape.tableName()).result()))
                    .toList();
            Samples.interleave(queries, SERVER_WARMUPS, 0, true);
            Reader paimon = new PaimonReader(warehouse.open(shape.tableName()));
            List<Callable<Timed>> tasks = Stream.concat(Stream.of(wholeProcess(() -> paimon.read(scan))), queries.stream()).toList();
            List<Samples> samples = Samples.interleave(tasks, 2, rounds, false);

            Samples baseline = samples.getFirst();
            List<String> cells = new ArrayList<>(List.of(baseline.describe(Clock::cpu)));
            samples.stream().skip(1).forEach(own -> cells.add("%s (%s)".formatted(own.describe(Clock::cpu), baseline.ratioTo(own, Clock::cpu))));
            cells.add(target.getValue());
            table.append(Report.row("`" + shape.label() + "`", cells));
        }
        return table.toString();
    }

    private static Callable<Timed> wholeProcess(Callable<Object> work)
    {
        return () -> {
            Clock start = Clock.now();
            return new Timed(work.call(), start.elapsed());
        };
    }
}
