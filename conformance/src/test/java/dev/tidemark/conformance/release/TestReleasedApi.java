package dev.tidemark.conformance.release;

import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.conformance.deployment.Processes;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.cmp.JarArchiveComparatorOptions.ClassPathMode;
import japicmp.filter.AnnotationBehaviorFilter;
import japicmp.filter.AnnotationFieldFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.conformance.release.Installation.TODAY;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Code that was written against the types of {@code releases/api.txt} still links and still compiles.
 */
@Tag("compatibility")
final class TestReleasedApi
{
    private static final Set<String> GROWING_ENUMS = Set.of("dev.tidemark.format.PaimonErrorCode", "dev.tidemark.ingest.decode.Format");

    @ParameterizedTest
    @MethodSource("dev.tidemark.conformance.release.Installation#releases")
    void testNothingBreaks(Installation release)
            throws Exception
    {
        List<String> breaks = new ArrayList<>();
        try (URLClassLoader released = loader(release); URLClassLoader today = loader(TODAY)) {
            for (Map.Entry<String, List<String>> artifact : listedNames().entrySet()) {
                List<JApiClass> types = compare(release, artifact.getKey());
                for (String listed : artifact.getValue()) {
                    List<JApiClass> picked = types.stream().filter(type -> picks(listed, type.getFullyQualifiedName())).toList();
                    assertThat(picked).as("types of %s that match %s", artifact.getKey(), listed).isNotEmpty();
                    for (JApiClass type : picked) {
                        String name = type.getFullyQualifiedName();
                        if (type.getOldClass().isPresent() && isVisible(released.loadClass(name)) && !isInternal(released.loadClass(name))) {
                            incompatibilities(type).forEach(change -> breaks.add(name + ": " + change));
                            if (type.getNewClass().isPresent()) {
                                if (isInternal(today.loadClass(name))) {
                                    breaks.add(name + ": now marked internal");
                                }
                                additionsThatBreak(released.loadClass(name), today.loadClass(name)).forEach(change -> breaks.add(name + ": " + change));
                            }
                        }
                    }
                }
            }
        }
        assertThat(breaks).withFailMessage("These changes break programs written against %s:%n%s", release, String.join("\n", breaks)).isEmpty();
    }

    private static Map<String, List<String>> listedNames()
            throws IOException
    {
        SequencedMap<String, List<String>> names = new LinkedHashMap<>();
        for (String line : Files.readAllLines(Processes.ROOT.resolve("releases/api.txt"))) {
            if (line.startsWith("[")) {
                names.put(line.substring(1, line.length() - 1), new ArrayList<>());
            }
            else if (!line.isBlank() && !line.startsWith("#")) {
                names.lastEntry().getValue().add(line);
            }
        }
        return names;
    }

    private static boolean picks(String listed, String type)
    {
        String outermost = type.replaceFirst("\\$.*", "");
        return listed.equals(outermost) || listed.equals(outermost.replaceFirst("\\w+$", "*"));
    }

    private static boolean isVisible(Class<?> type)
    {
        return (type.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0 && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
    }

    // By name, since each installation has its own class loader
    private static boolean isInternal(Class<?> type)
    {
        return Stream.of(type.getAnnotations()).anyMatch(mark -> mark.annotationType().getName().equals(Internal.class.getName()))
                || (type.getEnclosingClass() != null && isInternal(type.getEnclosingClass()));
    }

    // One jar against one jar, so that a type which moves to another artifact counts as removed
    private static List<JApiClass> compare(Installation release, String artifact)
    {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        String internal = "@" + Internal.class.getName();
        options.getFilters().getExcludes().addAll(List.of(new AnnotationBehaviorFilter(internal), new AnnotationFieldFilter(internal)));
        options.setClassPathMode(ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        options.setOldClassPath(release.jars().stream().map(Path::toString).toList());
        options.setNewClassPath(TODAY.jars().stream().map(Path::toString).toList());
        return new JarArchiveComparator(options)
                .compare(new JApiCmpArchive(release.jar(artifact).toFile(), "0"), new JApiCmpArchive(TODAY.jar(artifact).toFile(), "1"));
    }

    private static List<String> incompatibilities(JApiClass type)
    {
        Map<JApiCompatibility, String> parts = new LinkedHashMap<>(Map.of(type, "the type", type.getSuperclass(), "its superclass"));
        if (type.getNewClass().isPresent()) {
            type.getInterfaces().forEach(part -> parts.put(part, part.getFullyQualifiedName()));
            type.getConstructors().forEach(part -> parts.put(part, "a constructor"));
            type.getMethods().forEach(part -> parts.put(part, part.getName()));
            type.getFields().forEach(part -> parts.put(part, part.getName()));
        }
        List<String> changes = new ArrayList<>();
        parts.forEach((part, name) -> part.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .forEach(change -> changes.add("%s (%s)".formatted(change.getType(), name))));
        if (changes.isEmpty() && !(type.isBinaryCompatible() && type.isSourceCompatible())) {
            changes.add("japicmp finds it incompatible");
        }
        return changes;
    }

    /**
     * What breaks a caller's record patterns, exhaustive switches and implementations, though every old member is still there.
     */
    private static List<String> additionsThatBreak(Class<?> released, Class<?> today)
    {
        List<String> changes = new ArrayList<>();
        if (released.isRecord() && !components(released).equals(components(today))) {
            changes.add("record components %s were %s".formatted(components(today), components(released)));
        }
        if (released.isEnum() && !GROWING_ENUMS.contains(released.getName())) {
            Sets.difference(constants(today), constants(released)).forEach(constant -> changes.add("new enum constant " + constant));
        }
        if (!released.isEnum() && !Modifier.isFinal(released.getModifiers())) {
            if (!subtypes(released).equals(subtypes(today))) {
                changes.add("sealed subtypes %s were %s".formatted(subtypes(today), subtypes(released)));
            }
            Sets.difference(abstractMethods(today), abstractMethods(released)).forEach(method -> changes.add("new abstract method " + method));
        }
        return changes;
    }

    private static List<String> components(Class<?> type)
    {
        return type.isRecord() ? Stream.of(type.getRecordComponents()).map(RecordComponent::getName).toList() : List.of();
    }

    private static Set<String> constants(Class<?> type)
    {
        return Stream.of(type.getFields()).filter(Field::isEnumConstant).map(Field::getName).collect(toImmutableSet());
    }

    private static Set<String> subtypes(Class<?> type)
    {
        return type.isSealed() ? Stream.of(type.getPermittedSubclasses()).map(Class::getName).collect(toImmutableSet()) : Set.of();
    }

    private static Set<String> abstractMethods(Class<?> type)
    {
        return Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getDeclaredMethods()))
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .map(method -> method.getName() + Stream.of(method.getParameterTypes()).map(Class::getName).toList())
                .collect(toImmutableSet());
    }

    private static URLClassLoader loader(Installation installation)
            throws IOException
    {
        List<URL> urls = new ArrayList<>();
        for (Path jar : installation.jars()) {
            urls.add(jar.toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }
}
