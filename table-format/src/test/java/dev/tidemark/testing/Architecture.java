package dev.tidemark.testing;

import com.google.common.base.Splitter;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.tidemark.Api;
import dev.tidemark.Internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The rules that {@code docs/architecture.md} and {@code docs/releases.md} set for the product classes of one module.
 */
public final class Architecture
{
    private static final Path ROOT = Path.of(System.getProperty("tidemark.root"));

    private final String topPackage;
    private final JavaClasses classes;

    public Architecture(String module, String topPackage)
    {
        Path sources = ROOT.resolve(module).resolve("src/main/java");
        this.topPackage = topPackage;
        this.classes = new ClassFileImporter()
                .withImportOption(file -> Files.exists(sources.resolve(file.asURI().toString().replaceFirst(".*/(dev/tidemark/[^$.]*).*", "$1.java"))))
                .importPackages(topPackage);
    }

    /**
     * A class uses only its own layer and those before it.
     *
     * @param order layers with blanks between them. A layer is a package below the top one, {@code top} for the top one itself, or
     *         some classes of the top package with commas between them.
     * @param exceptions the only edges against the order, such as {@code Snapshot -> ManifestList}
     */
    public Architecture assertOrder(String order, String... exceptions)
    {
        List<List<String>> layers = Splitter.on(' ').splitToStream(order).map(Splitter.on(',')::splitToList).toList();
        Set<String> backward = classes.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(edge -> classes.contain(edge.getTargetClass().getBaseComponentType().getName()))
                .filter(edge -> layerOf(edge.getOriginClass(), layers) < layerOf(edge.getTargetClass(), layers))
                .map(edge -> outermost(edge.getOriginClass()).getSimpleName() + " -> " + outermost(edge.getTargetClass()).getSimpleName())
                .collect(toCollection(TreeSet::new));
        assertThat(backward).as("dependencies against the order '%s'", order).containsExactlyInAnyOrder(exceptions);
        return this;
    }

    /**
     * Each public type is either API or internal, the API shows nothing internal, and the release guard knows all of it.
     */
    public void assertApiIsMarked()
            throws IOException
    {
        List<JavaClass> visible = classes.stream().filter(Architecture::isVisible).toList();
        assertThat(visible).as("public types").isNotEmpty();
        assertThat(visible.stream().filter(type -> type.isTopLevelClass() && type.isAnnotatedWith(Api.class) == type.isAnnotatedWith(Internal.class)))
                .as("public types that need exactly one of @Api and @Internal")
                .isEmpty();

        List<JavaClass> api = visible.stream().filter(type -> outermost(type).isAnnotatedWith(Api.class) && !type.isAnnotatedWith(Internal.class)).toList();
        assertThat(api.stream().flatMap(Architecture::internalsShownBy)).as("internal types in the API").isEmpty();

        List<String> guarded = Files.readAllLines(ROOT.resolve("releases/api.txt"));
        assertThat(api.stream().filter(type -> !guarded.contains(outermost(type).getName()) && !guarded.contains(type.getPackageName() + ".*")))
                .as("API types that releases/api.txt lacks")
                .isEmpty();
    }

    private int layerOf(JavaClass type, List<List<String>> layers)
    {
        JavaClass outer = outermost(type);
        List<String> names = outer.getPackageName().equals(topPackage)
                ? List.of(outer.getSimpleName(), "top")
                : List.of(outer.getPackageName().substring(topPackage.length() + 1));
        return names.stream()
                .flatMap(name -> layers.stream().filter(layer -> layer.contains(name)))
                .map(layers::indexOf)
                .findFirst()
                .orElseThrow(() -> new AssertionError("The order of packages has no place for " + outer.getName()));
    }

    private static Stream<String> internalsShownBy(JavaClass type)
    {
        Stream<String> inherited = Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                .flatMap(parent -> internals(type.getName(), parent.getAllInvolvedRawTypes()));
        return Stream.concat(inherited, type.getMembers().stream()
                .filter(member -> isPublic(member) && !member.isAnnotatedWith(Internal.class) && !member.getModifiers().contains(JavaModifier.SYNTHETIC))
                .flatMap((JavaMember member) -> internals(member.getFullName(), member.getAllInvolvedRawTypes())));
    }

    private static Stream<String> internals(String user, Set<JavaClass> used)
    {
        return used.stream().filter(type -> outermost(type).isAnnotatedWith(Internal.class)).map(type -> user + " shows " + type.getName());
    }

    private static boolean isVisible(JavaClass type)
    {
        return isPublic(type) && type.getEnclosingClass().map(Architecture::isVisible).orElse(true);
    }

    private static boolean isPublic(HasModifiers element)
    {
        return element.getModifiers().contains(JavaModifier.PUBLIC) || element.getModifiers().contains(JavaModifier.PROTECTED);
    }

    private static JavaClass outermost(JavaClass type)
    {
        JavaClass element = type.getBaseComponentType();
        return element.getEnclosingClass().map(Architecture::outermost).orElse(element);
    }
}
