package dev.tidemark.benchmarks;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;

@Command(name = "benchmark", showDefaultValues = true, sortOptions = false, description = "Times Tidemark's reader against Paimon's, on tables that Paimon writes.")
public final class Benchmark
        implements Callable<Integer>
{
    @Option(names = "--directory", description = "Where the tables are kept between runs, and where the results go")
    private Path directory = Path.of(System.getProperty("java.io.tmpdir"), "tidemark-benchmark");

    @Option(names = "--keys", description = "Keys in each table")
    private long keys = 5_000_000;

    @Option(names = "--shapes", split = ",", description = "Tables to read")
    private Set<Shape> shapes = EnumSet.allOf(Shape.class);

    @Option(names = "--queries", split = ",", description = "Queries to time")
    private Set<Query> queries = EnumSet.allOf(Query.class);

    @Option(names = "--contenders", split = ",", description = "Readers to time")
    private Set<Contender> contenders = EnumSet.allOf(Contender.class);

    @Option(names = "--rounds", description = "Timed rounds")
    private int rounds = 5;

    @Option(names = "--prepare-only", description = "Write the tables and time nothing")
    private boolean prepareOnly;

    @Option(names = {"-h", "--help"}, usageHelp = true, description = "Show this help")
    private boolean help;

    public static void main(String[] arguments)
    {
        Logger.getLogger("").setLevel(Level.SEVERE);
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Shape.class, name -> Shape.valueOf(name.replace('-', '_').toUpperCase(Locale.ENGLISH)))
                .execute(arguments));
    }

    @Override
    public Integer call()
            throws Exception
    {
        if (keys < 1 || rounds < 1) {
            System.err.println("--keys and --rounds must be positive");
            return CommandLine.ExitCode.USAGE;
        }
        Warehouse warehouse = new Warehouse(directory, keys);
        for (Shape shape : shapes) {
            warehouse.prepare(shape);
            if (contenders.contains(Contender.FLOOR) && shape != Shape.LIVE) {
                warehouse.finalRows(shape);
            }
        }
        if (prepareOnly) {
            return CommandLine.ExitCode.OK;
        }

        List<Result> results = new ArrayList<>();
        for (Shape shape : shapes) {
            for (Query query : queries) {
                Result result = new Race(warehouse, shape, query, contenders).run(rounds);
                System.err.println(Report.progress(result));
                results.add(result);
            }
        }
        String report = Report.markdown(results);
        System.out.print("\n" + report);
        Path table = Files.writeString(directory.resolve("reads.md"), report);
        Path chart = Files.writeString(directory.resolve("reads.svg"), Chart.svg(results));
        System.err.printf("%nWrote %s and %s%n", table, chart);
        return CommandLine.ExitCode.OK;
    }
}
