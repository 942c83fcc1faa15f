package dev.tidemark.conformance.option;

import com.google.common.collect.Maps;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.OptionTable;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableOption;
import dev.tidemark.format.schema.TableOption.Handling;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
    private static final Pattern READ_BY_TEXT = Pattern.compile("[oO]ptions(?:\\(\\))?\\.(?:get[A-Za-z]*|contains)\\(\"([a-zA-Z0-9.-]+)\"");
    // Where Tidemark means to differ from Paimon's default, or Paimon's depends on another option
    private static final Set<String> OWN_DEFAULTS = Set.of("commit.max-retries", "commit.max-retry-wait", "avro.codec");
    private static final Map<String, OptionKey<?>> DECLARED = Maps.uniqueIndex(OptionKeys.all(), OptionKey::key);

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
    void testNoOptionIsReadByItsText()
            throws IOException
    {
        assertThat(READ_BY_TEXT.matcher(productSource()).results().map(read -> read.group(1))).filteredOn(key -> OptionTable.find(key).isPresent()).isEmpty();
    }

    @Test
    void testWhatIsDeclaredIsRead()
            throws IOException
    {
        String source = productSource();
        assertThat(OptionKeys.class.getFields())
                .extracting(Field::getName)
                .filteredOn(name -> !Pattern.compile("OptionKeys\\." + name + "\\b").matcher(source).find())
                .isEmpty();
    }

    private static void check(PaimonRelease release, String sample)
    {
        List<List<String>> published = release.run(PublishedOptions.class, release.jar());
        assertThat(published).extracting(List::getFirst).hasSizeGreaterThan(350).contains(sample);
        assertSoftly(
                softly -> published.forEach(option -> check(softly, option.getFirst().replace('#', '*'), option.get(1), option.subList(2, option.size()))));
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
            if (defaultValue.isEmpty()) {
                return;
            }
            if (DECLARED.containsKey(key) && !OWN_DEFAULTS.contains(key)) {
                Optional<Object> declared = DECLARED.get(key).defaultValue().map(ours -> parsed(row, ours));
                softly.assertThat(declared).as("the default of %s", key).contains(parsed(row, defaultValue));
            }
            if (row.handling() != Handling.HARMLESS && row.handling() != Handling.OBEYED && row.condition() != TableOption.Condition.OTHER_BRANCH) {
                softly.assertThat(row.accepted()).as("a table without %s is not refused, so neither is its default", key).contains(defaultValue);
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

    private static String productSource()
            throws IOException
    {
        StringBuilder source = new StringBuilder();
        for (String module : List.of("table-format", "reader-core", "writer-core", "catalogs", "ingest", "trino-plugin")) {
            try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java"))) {
                for (Path file : files.filter(path -> path.toString().endsWith(".java")).toList()) {
                    source.append(Files.readString(file));
                }
            }
        }
        return source.toString();
    }
}
