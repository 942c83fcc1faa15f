package dev.tidemark.conformance.release;

import com.google.common.reflect.ClassPath;
import dev.tidemark.catalogs.CatalogProperties;
import dev.tidemark.cli.Tidemark;
import dev.tidemark.format.PaimonErrorCode;
import io.airlift.configuration.Config;
import io.airlift.configuration.LegacyConfig;
import io.trino.spi.Plugin;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorFactory;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.connector.TableProcedureMetadata;
import io.trino.spi.function.table.ArgumentSpecification;
import io.trino.spi.function.table.ConnectorTableFunction;
import io.trino.spi.function.table.ScalarArgumentSpecification;
import io.trino.spi.procedure.Procedure;
import io.trino.spi.session.PropertyMetadata;
import io.trino.testing.TestingConnectorContext;
import io.trino.testing.TestingConnectorSession;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

import javax.management.JMException;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.logging.LogManager;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static io.trino.spi.transaction.IsolationLevel.READ_COMMITTED;
import static java.util.Locale.ENGLISH;

/**
 * Prints the names that the Tidemark on the class path offers, one on a line. It asks the command line's parser and a started connector.
 * Arguments: a warehouse with the table {@code test.orders} and its branch {@code trial}, and a folder of manual pages.
 */
final class NamesProbe
{
    private NamesProbe() {}

    static void main(String[] arguments)
            throws Exception
    {
        LogManager.getLogManager().reset();
        List<ClassPath.ClassInfo> classes = ClassPath.from(ClassLoader.getSystemClassLoader()).getAllClasses().stream()
                .filter(type -> type.getName().startsWith("dev.tidemark.") && type.url().getProtocol().equals("jar"))
                .toList();
        printCommand(Tidemark.commandLine().getCommandSpec());
        for (PaimonErrorCode code : PaimonErrorCode.values()) {
            print("error code %s = %s", code.toErrorCode().getName(), code.toErrorCode().getCode());
        }
        printCatalogProperties(classes);
        printCatalogAliases(Path.of(arguments[1]));
        for (Plugin plugin : ServiceLoader.load(Plugin.class)) {
            for (ConnectorFactory factory : plugin.getConnectorFactories()) {
                print("connector %s", factory.getName());
                Connector connector = factory.create("paimon", Map.of("warehouse", arguments[0]), new TestingConnectorContext());
                printProperties(connector);
                printRoutines(connector);
                printTables(connector, wordsInCode(classes));
                printBeans();
                connector.shutdown();
            }
        }
    }

    private static void printCommand(CommandSpec command)
    {
        String owner = "command " + command.qualifiedName();
        print("%s", owner);
        for (ArgSpec argument : command.args()) {
            List<String> names = argument instanceof OptionSpec option
                    ? List.of(option.names())
                    : List.of("operand " + ((PositionalParamSpec) argument).index());
            for (String name : names) {
                printArgument(owner, name, argument.arity().max() == 0 ? "without a value" : "with a value", argument.required() && argument.group() == null);
                if (argument.isMultiValue()) {
                    print("%s: %s repeats", owner, name);
                }
                if (argument.completionCandidates() != null) {
                    argument.completionCandidates().forEach(value -> print("%s: %s takes %s", owner, name, value.toLowerCase(ENGLISH)));
                }
            }
        }
        command.subcommands().values().forEach(subcommand -> printCommand(subcommand.getCommandSpec()));
    }

    private static void printCatalogProperties(List<ClassPath.ClassInfo> classes)
    {
        for (ClassPath.ClassInfo type : classes) {
            for (Method method : type.load().getDeclaredMethods()) {
                Stream.concat(
                                Stream.of(method.getAnnotationsByType(Config.class)).map(Config::value),
                                Stream.of(method.getAnnotationsByType(LegacyConfig.class)).flatMap(legacy -> Stream.of(legacy.value())))
                        .forEach(name -> print("catalog property %s", name));
            }
        }
    }

    // Other spellings are patterns in the code, so each word that the manual quotes is tried: one is accepted if it is not passed on as it is
    private static void printCatalogAliases(Path manual)
            throws IOException
    {
        Set<String> words = new TreeSet<>();
        try (DirectoryStream<Path> pages = Files.newDirectoryStream(manual, "*.md")) {
            for (Path page : pages) {
                Pattern.compile("(?m)(?:^|`)([a-z][\\w.-]+)[`=]").matcher(Files.readString(page)).results().forEach(word -> words.add(word.group(1)));
            }
        }
        for (String word : words) {
            Map<String, String> written = new HashMap<>(Map.of("s3.aws-access-key", "true", "s3.aws-secret-key", "true"));
            written.put(word, "true");
            try {
                if (!CatalogProperties.translate(written).containsKey(word)) {
                    print("catalog property %s", word);
                }
            }
            catch (TrinoException _) {
                // The word is refused, or needs other properties beside it
            }
        }
    }

    private static void printProperties(Connector connector)
    {
        Map<String, List<PropertyMetadata<?>>> kinds = Map.of(
                "session", connector.getSessionProperties(),
                "schema", connector.getSchemaProperties(),
                "table", connector.getTableProperties(),
                "column", connector.getColumnProperties(),
                "view", connector.getViewProperties(),
                "branch", connector.getBranchProperties(),
                "analyze", connector.getAnalyzeProperties());
        kinds.forEach((kind, properties) -> properties.forEach(property -> print("%s property %s %s", kind, property.getName(), property.getSqlType())));
    }

    private static void printRoutines(Connector connector)
    {
        for (Procedure procedure : connector.getProcedures()) {
            String owner = "procedure %s.%s".formatted(procedure.getSchema(), procedure.getName());
            print("%s", owner);
            for (Procedure.Argument argument : procedure.getArguments()) {
                printArgument(
                        owner, argument.getName(), "%s at %s".formatted(argument.getType(), procedure.getArguments().indexOf(argument)), argument.isRequired());
            }
        }
        for (TableProcedureMetadata procedure : connector.getTableProcedures()) {
            String owner = "table procedure " + procedure.getName().toLowerCase(ENGLISH);
            print("%s", owner);
            procedure.getProperties().forEach(argument -> printArgument(owner, argument.getName(), argument.getSqlType(), false));
            if (procedure.getExecutionMode().supportsFilter()) {
                print("%s: WHERE", owner);
            }
        }
        for (ConnectorTableFunction function : connector.getTableFunctions()) {
            String owner = "function %s.%s".formatted(function.getSchema(), function.getName());
            print("%s", owner);
            for (ArgumentSpecification argument : function.getArguments()) {
                Object type = argument instanceof ScalarArgumentSpecification scalar ? scalar.getType() : argument.getClass().getSimpleName();
                printArgument(owner, argument.getName(), "%s at %s".formatted(type, function.getArguments().indexOf(argument)), argument.isRequired());
            }
        }
    }

    // The connector has no listing of its system tables, so it is asked for each word in its code as a suffix
    private static void printTables(Connector connector, Set<String> words)
    {
        ConnectorSession session = TestingConnectorSession.builder().setPropertyMetadata(connector.getSessionProperties()).build();
        ConnectorMetadata metadata = connector.getMetadata(session, connector.beginTransaction(READ_COMMITTED, true, true));
        for (String suffix : Stream.concat(Stream.of("", "$branch_trial"), words.stream().filter(word -> !word.startsWith("branch_")).map(word -> "$" + word))
                .toList()) {
            SchemaTableName name = new SchemaTableName("test", "orders" + suffix);
            metadata.getSystemTable(session, name).map(SystemTable::getTableMetadata)
                    .or(() -> Optional.ofNullable(metadata.getTableHandle(session, name, Optional.empty(), Optional.empty()))
                            .map(table -> metadata.getTableMetadata(session, table)))
                    .ifPresent(table -> table.getColumns().forEach(column -> {
                        print("columns of %s: %s %s", name.getTableName(), column.getName(), column.getType());
                        if (!column.isHidden()) {
                            print("columns of %s: %s is in SELECT *", name.getTableName(), column.getName());
                        }
                    }));
        }
    }

    private static Set<String> wordsInCode(List<ClassPath.ClassInfo> classes)
            throws IOException
    {
        Set<String> words = new TreeSet<>();
        for (ClassPath.ClassInfo type : classes) {
            ClassFile.of().parse(type.asByteSource().read()).constantPool().forEach(entry -> {
                if (entry instanceof StringEntry text && text.stringValue().matches("\\$?[a-zA-Z_]+")) {
                    words.add(text.stringValue().replace("$", "").toLowerCase(ENGLISH));
                }
            });
        }
        return words;
    }

    private static void printBeans()
            throws JMException
    {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("trino.plugin.paimon*:*"), null)) {
            MBeanInfo bean = server.getMBeanInfo(name);
            Stream.of(bean.getAttributes()).forEach(attribute -> print("jmx %s: %s %s", name.getCanonicalName(), attribute.getName(), attribute.getType()));
            Stream.of(bean.getOperations()).forEach(operation -> print("jmx %s: %s()", name.getCanonicalName(), operation.getName()));
        }
    }

    private static void printArgument(String owner, String name, Object form, boolean required)
    {
        print("%s: %s %s", owner, name, form);
        if (required) {
            print("%s%s%s", owner, TestReleasedNames.REQUIRES, name);
        }
    }

    private static void print(String format, Object... values)
    {
        IO.println(format.formatted(values));
    }
}
