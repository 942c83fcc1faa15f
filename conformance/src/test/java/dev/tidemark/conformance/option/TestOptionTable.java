package dev.tidemark.conformance.option;

import com.google.common.base.Splitter;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableOption;
import dev.tidemark.format.schema.TableOption.Handling;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.util.Locale.ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

/**
 * Holds the table of options against Paimon's published jars on one side, and against the source that reads options on the other.
 */
final class TestOptionTable
{
    private static final Pattern READ = Pattern.compile("[oO]ptions(?:\\(\\))?\\.(?:get[A-Za-z]*|contains)\\(\"([a-zA-Z0-9.-]+)\"(?:(?:, |\\)\\.orElse\\()((?:[^()]|\\([^()]*\\))+))?\\)");
    private static final Pattern SHIFT = Pattern.compile("(\\d+)L? << (\\d+)");
    private static final Pattern DURATION = Pattern.compile("Duration\\.of(\\w+)\\((\\d+)\\)");
    // Where the code means to differ from Paimon's default, with the value that it has instead
    private static final Map<String, String> OWN_DEFAULTS = Map.of(
            "commit.max-retries", "Integer.MAX_VALUE",
            "commit.max-retry-wait", "Duration.ofMillis(500)",
            // Only when expire_snapshots is given an age
            "snapshot.num-retained.min", "1");

    @Test
    void testEveryOptionOfTheCoreHasItsClassAndDefault()
    {
        check(PaimonRelease.CORE_2_0, "upsert-key");
        check(PaimonRelease.CORE_2_1, "primary-key.nullable");
    }

    @Test
    @Tag("interop")
    void testEveryOptionOfFlinkAndSparkHasItsClass()
    {
        check(PaimonRelease.FLINK_2_1, "sink.parallelism");
        check(PaimonRelease.SPARK_2_1, "write.merge-schema");
    }

    @Test
    void testWhatTheCodeReadsIsObeyedWithPaimonsDefault()
            throws IOException
    {
        String source = productSource();
        List<MatchResult> reads = READ.matcher(source).results().toList();
        assertThat(reads).hasSizeGreaterThan(100);
        assertSoftly(softly -> {
            for (MatchResult read : reads) {
                Optional<TableOption> row = OptionTable.find(read.group(1)).filter(found -> found.handling() != Handling.HARMLESS);
                softly.assertThat(row.map(TableOption::key)).as("the row, not harmless, of %s", read.group()).contains(read.group(1));
                if (read.group(2) != null && !read.group(2).equals(OWN_DEFAULTS.get(read.group(1)))) {
                    row.ifPresent(found -> found.defaultValue().ifPresent(expected -> constant(read.group(2))
                            .ifPresent(actual -> softly.assertThat(parsed(found, actual)).as(read.group()).isEqualTo(parsed(found, expected)))));
                }
            }
        });
    }

    @Test
    void testWhatIsObeyedIsNamedInTheCode()
            throws IOException
    {
        String source = productSource();
        assertThat(OptionTable.rows())
                .filteredOn(row -> row.handling() == Handling.OBEYED)
                .extracting(TableOption::key)
                // The code puts some keys together from two parts
                .filteredOn(key -> !source.contains('"' + key + '"'))
                .map(key -> key.replaceFirst("^(fields\\.\\*|changelog|snapshot|file\\.format|file\\.compression|metadata\\.stats-mode)\\.", "").replace("*", ""))
                .allSatisfy(part -> assertThat(source.contains(part + '"')).as("the source names %s", part).isTrue());
    }

    private static void check(PaimonRelease release, String sample)
    {
        List<List<String>> published = release.run(PublishedOptions.class, release.jar());
        assertThat(published).extracting(List::getFirst).hasSizeGreaterThan(350).contains(sample);
        assertSoftly(softly -> published.forEach(option -> check(softly, option.getFirst().replace('#', '*'), option.get(1), option.subList(2, option.size()))));
    }

    private static void check(SoftAssertions softly, String key, String defaultValue, List<String> aliases)
    {
        Optional<TableOption> found = OptionTable.find(key).filter(row -> row.key().equals(key));
        softly.assertThat(found).as("the row of %s", key).isPresent();
        found.ifPresent(row -> {
            // A format table falls back on the compression of ordinary tables, which is no other name for it
            List<String> expected = aliases.stream().filter(alias -> !alias.equals("file.compression")).toList();
            softly.assertThat(row.aliases().stream().filter(expected::contains).toList()).as("the aliases of %s", key).isEqualTo(expected);
            expected.forEach(alias -> softly.assertThat(Options.of(Map.of(alias, "value")).get(key)).as("%s under %s", key, alias).contains("value"));
            if (row.handling() != Handling.HARMLESS && !defaultValue.isEmpty()) {
                softly.assertThat(row.defaultValue().map(ours -> parsed(row, ours))).as("the default of %s", key).contains(parsed(row, defaultValue));
                if (row.handling() != Handling.OBEYED && row.condition() != TableOption.Condition.OTHER_BRANCH) {
                    softly.assertThat(row.accepted()).as("a table without %s is not refused, so neither is its default", key).contains(defaultValue);
                }
            }
        });
    }

    private static Object parsed(TableOption row, String text)
    {
        Options options = Options.of(Map.of(row.key(), text));
        return switch (row.kind()) {
            case "size" -> options.getSize(row.key(), 0);
            case "duration" -> options.getDuration(row.key(), Duration.ZERO);
            default -> text.toLowerCase(ROOT).replace('_', '-');
        };
    }

    /**
     * The value of a Java expression as the text of an option; empty if it is worked out from other things.
     */
    private static Optional<String> constant(String expression)
    {
        Matcher shift = SHIFT.matcher(expression);
        Matcher duration = DURATION.matcher(expression);
        if (shift.matches()) {
            return Optional.of(String.valueOf(Long.parseLong(shift.group(1)) << Integer.parseInt(shift.group(2))));
        }
        if (duration.matches()) {
            return Optional.of(duration.group(2) + duration.group(1));
        }
        if (expression.matches("true|false|-?[\\d_.]+|\".*\"")) {
            return Optional.of(expression.startsWith("\"") ? expression.substring(1, expression.length() - 1) : expression.replace("_", ""));
        }
        return switch (expression) {
            case "Integer.MAX_VALUE" -> Optional.of(String.valueOf(Integer.MAX_VALUE));
            case "Long.MAX_VALUE" -> Optional.of(String.valueOf(Long.MAX_VALUE));
            case "Duration.ZERO" -> Optional.of("0");
            default -> Optional.of(expression).filter(name -> name.matches("[A-Z][a-z]\\w*\\.[A-Z_]+")).map(name -> Splitter.on('.').splitToList(name).getLast());
        };
    }

    private static String productSource()
            throws IOException
    {
        StringBuilder source = new StringBuilder();
        for (String module : List.of("table-format", "reader-core", "writer-core", "ingest", "trino-plugin")) {
            try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java"))) {
                // The rules of a definition read options only to see whether Paimon would take them
                for (Path file : files.filter(path -> path.toString().endsWith(".java") && !isValidation(path)).toList()) {
                    source.append(Files.readString(file));
                }
            }
        }
        return source.toString();
    }

    private static boolean isValidation(Path file)
    {
        return file.getParent().endsWith("writer/schema") && file.getFileName().toString().matches(".*Rules.java|SchemaValidator.java");
    }
}
