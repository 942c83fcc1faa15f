package dev.tidemark.conformance.option;

import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.FallbackKey;
import org.apache.paimon.options.MemorySize;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Lists the options that any class of a jar declares, except those of catalogs. Each is its key, its default or an empty text, and then its aliases.
 */
public final class PublishedOptions
        implements Function<Path, List<List<String>>>
{
    private static final Pattern OF_CATALOGS = Pattern.compile("Catalog|RESTToken|SecurityConfiguration|HadoopUtils");

    @Override
    public List<List<String>> apply(Path jar)
    {
        List<List<String>> options = new ArrayList<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String name = entry.getName();
                boolean candidate = name.startsWith("org/apache/paimon/") && name.endsWith(".class") && !name.contains("/shade/")
                        && !OF_CATALOGS.matcher(name).find();
                if (candidate && new String(zip.getInputStream(entry).readAllBytes(), ISO_8859_1).contains("paimon/options/ConfigOptions")) {
                    for (Field field : Class.forName(name.replace(".class", "").replace('/', '.')).getDeclaredFields()) {
                        if (Modifier.isStatic(field.getModifiers()) && field.getType() == ConfigOption.class) {
                            field.setAccessible(true);
                            options.add(describe((ConfigOption<?>) field.get(null)));
                        }
                    }
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return options;
    }

    private static List<String> describe(ConfigOption<?> option)
    {
        List<String> description = new ArrayList<>(List.of(option.key(), switch (option.defaultValue()) {
            case null -> "";
            case Map<?, ?> map when map.isEmpty() -> "";
            case Duration duration -> duration.toMillis() + " ms";
            case MemorySize size -> size.getBytes() + " b";
            case Object other -> other.toString();
        }));
        for (FallbackKey alias : option.fallbackKeys()) {
            description.add(alias.getKey());
        }
        return description;
    }
}
