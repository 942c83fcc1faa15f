package dev.tidemark.cli;

import com.google.common.io.Closer;
import dev.tidemark.format.Table;
import dev.tidemark.format.catalog.Catalog;
import dev.tidemark.ingest.event.Json;
import dev.tidemark.ingest.tail.ConsumerStatus;
import io.airlift.units.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import static com.google.common.base.Strings.padEnd;
import static dev.tidemark.cli.IngestOptions.require;
import static dev.tidemark.format.Errors.error;
import static io.trino.spi.StandardErrorCode.SCHEMA_NOT_FOUND;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

@SuppressWarnings("NullAway.Init")
@Command(name = "consumers", sortOptions = false, description = "List the consumers that hold back the expiry of a table or a schema, or release one.")
final class ConsumersCommand
        extends Subcommand
{
    @Mixin
    CatalogOptions catalog;

    @ArgGroup(multiplicity = "1")
    Scope scope;

    @Option(names = "--json", description = "Print the list as JSON.")
    boolean json;

    @Option(names = "--release", paramLabel = "ID", description = "Forget this consumer's position, and let expiry go on. Stop its reader first.")
    Optional<String> release = Optional.empty();

    static final class Scope
    {
        @Parameters(paramLabel = "DB[.TABLE]", description = "A table, or a schema.")
        Optional<String> argument = Optional.empty();

        @Option(names = "--table", paramLabel = "DB.TABLE", description = "A table.")
        Optional<String> table = Optional.empty();

        @Option(names = "--schema", paramLabel = "DB", description = "All tables of a schema.")
        Optional<String> schema = Optional.empty();
    }

    @Override
    public Integer call()
            throws IOException
    {
        Optional<String> tableName = scope.table.or(() -> scope.argument.filter(name -> name.contains(".")));
        require(release.isEmpty() || (tableName.isPresent() && !json), "--release needs one table, and goes without --json");
        try (Closer closer = Closer.create()) {
            List<Table> tables = tableName.map(name -> List.of(catalog.table(closer, name))).orElseGet(() -> tablesOfSchema(catalog.open(closer)));
            if (release.isPresent()) {
                ConsumerStatus.release(tables.getFirst(), release.get());
                out().println("Released consumer '%s' of table %s".formatted(release.get(), tables.getFirst()));
                return ExitCode.OK;
            }
            Instant now = Instant.now();
            List<ConsumerStatus> consumers = tables.stream().flatMap(table -> ConsumerStatus.list(table, now).stream()).toList();
            if (json) {
                out().println(Json.write(consumers.stream().map(ConsumersCommand::toJson).toList()));
            }
            else {
                print(consumers);
            }
        }
        return ExitCode.OK;
    }

    private List<Table> tablesOfSchema(Catalog opened)
    {
        String name = scope.schema.or(() -> scope.argument).orElseThrow();
        return opened.tables(opened.findDatabase(name).orElseThrow(() -> error(SCHEMA_NOT_FOUND, "Schema %s does not exist in %s", name, catalog.place())));
    }

    private void print(List<ConsumerStatus> consumers)
    {
        if (consumers.isEmpty()) {
            out().println("No consumers");
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("table", "consumer", "next snapshot", "lag", "lag time", "age"));
        consumers.forEach(consumer -> rows.add(List.of(
                ResultTable.printable(consumer.table().toString()),
                ResultTable.printable(consumer.id()),
                String.valueOf(consumer.nextSnapshot()),
                String.valueOf(consumer.lag()),
                consumer.lagTime().map(time -> Duration.succinctDuration((double) time.toSeconds(), SECONDS).toString()).orElse("unknown"),
                Duration.succinctDuration((double) consumer.age().toSeconds(), SECONDS).toString())));
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            String line = IntStream.range(0, widths.length).mapToObj(column -> padEnd(row.get(column), widths[column], ' ')).collect(joining("  "));
            out().println(line.stripTrailing());
        }
    }

    private static Map<String, @Nullable Object> toJson(ConsumerStatus consumer)
    {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("table", consumer.table().toString());
        fields.put("consumer", consumer.id());
        fields.put("next_snapshot", consumer.nextSnapshot());
        fields.put("lag", consumer.lag());
        fields.put("lag_seconds", consumer.lagTime().map(time -> time.toSeconds()).orElse(null));
        fields.put("age_seconds", consumer.age().toSeconds());
        return fields;
    }
}
