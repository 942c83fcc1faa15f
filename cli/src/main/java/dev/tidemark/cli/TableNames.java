package dev.tidemark.cli;

import dev.tidemark.format.TableName;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static dev.tidemark.ingest.Setting.invalid;

/**
 * The tables and schemas that {@code backup} and {@code check} work on.
 */
final class TableNames
{
    @Parameters(paramLabel = "NAME", description = "A table as DB.TABLE, or a whole schema as DB.")
    List<String> arguments = new ArrayList<>();

    @Option(names = "--table", paramLabel = "DB.TABLE", description = "A table, as the other commands take it. May be repeated.")
    List<String> flags = new ArrayList<>();

    /**
     * @param table empty for all of the schema
     */
    record Name(String database, Optional<TableName> table) {}

    List<Name> all()
    {
        if (arguments.isEmpty() && flags.isEmpty()) {
            throw invalid("Name at least one table as DB.TABLE, or a schema as DB");
        }
        arguments.stream().filter(name -> name.isEmpty() || name.startsWith(".") || name.endsWith(".")).findFirst().ifPresent(name -> {
            throw invalid("A name must be DB.TABLE or DB, but is '%s'", name);
        });
        Stream<Name> named = arguments.stream().map(name -> name.contains(".") ? table(name) : new Name(name, Optional.empty()));
        return Stream.concat(named, flags.stream().map(TableNames::table)).distinct().toList();
    }

    private static Name table(String text)
    {
        TableName name = CatalogOptions.tableName(text);
        return new Name(name.database(), Optional.of(name));
    }
}
