package dev.tidemark.writer;

import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import io.airlift.slice.Slices;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * Some keys of a table whose rows start with a person's {@link #id}, a {@link #site} and a {@link #note}. No such value occurs in a file by chance.
 *
 * @param people empty for all
 * @param asRange whether the filter is a range rather than a list; the people must then be consecutive
 */
public record ErasedPeople(List<Integer> people, boolean asRange, OptionalInt site)
{
    public static final int PEOPLE = 12;
    public static final int SITES = 3;

    public static ErasedPeople of(Integer... people)
    {
        return new ErasedPeople(List.of(people), false, OptionalInt.empty());
    }

    public static ErasedPeople random(Random random, TableSchema schema)
    {
        boolean siteIsKey = schema.primaryKeys().size() > 1;
        OptionalInt site = siteIsKey && random.nextBoolean() ? OptionalInt.of(random.nextInt(SITES)) : OptionalInt.empty();
        int first = random.nextInt(PEOPLE - 2);
        return switch (random.nextInt(site.isPresent() ? 5 : 3)) {
            case 0 -> new ErasedPeople(List.of(first), false, site);
            case 1 -> new ErasedPeople(Stream.of(0, first, PEOPLE - 1).distinct().toList(), false, site);
            case 2 -> new ErasedPeople(List.of(first, first + 1, first + 2), true, site);
            default -> new ErasedPeople(List.of(), false, site);
        };
    }

    public static long id(int person)
    {
        return 770_000_000_000_000_000L + (person * 1_000_000_007L);
    }

    public static String site(int site)
    {
        return "site" + site + "y";
    }

    /**
     * @param version makes it the least or the greatest of a file now and then, so that it gets into statistics
     */
    public static String note(int person, int site, int version)
    {
        return (char) ('a' + (version % 26)) + mark(person) + site + "z" + version;
    }

    public TupleDomain<Integer> filter(TableSchema schema)
    {
        Map<Integer, Domain> domains = new HashMap<>();
        if (!people.isEmpty()) {
            domains.put(schema.fields().get(0).id(), asRange
                    ? Domain.create(ValueSet.ofRanges(Range.range(BIGINT, id(people.getFirst()) - 1, false, id(people.getLast()), true)), false)
                    : Domain.multipleValues(BIGINT, people.stream().map(ErasedPeople::id).toList()));
        }
        site.ifPresent(number -> domains.put(schema.fields().get(1).id(), Domain.singleValue(VARCHAR, Slices.utf8Slice(site(number)))));
        return TupleDomain.withColumnDomains(domains);
    }

    /**
     * @param row any values, among which are a person's id and then the site
     */
    public boolean include(List<Object> row)
    {
        return IntStream.range(0, PEOPLE).filter(person -> people.isEmpty() || people.contains(person)).anyMatch(person -> row.contains(id(person)))
                && site.stream().allMatch(number -> row.contains(site(number)));
    }

    /**
     * The values that only these keys' rows have, for {@link FileContents}.
     */
    public List<Object> values(TableSchema schema)
    {
        if (people.isEmpty()) {
            return Stream.<Object>concat(
                    Stream.of(site(site.orElseThrow())),
                    IntStream.range(0, PEOPLE).mapToObj(person -> mark(person) + site.orElseThrow() + "z")).toList();
        }
        List<Field> key = schema.trimmedKey();
        return people.stream()
                .<Object>flatMap(person -> site.isPresent()
                        ? Stream.of(mark(person) + site.orElseThrow() + "z")
                        : Stream.<Object>concat(
                        Stream.of(mark(person), id(person)),
                        Stream.of(key).filter(_ -> key.size() == 1).map(_ -> BinaryRow.of(key, List.of(id(person))).hash())))
                .toList();
    }

    private static String mark(int person)
    {
        return "who" + person + "x";
    }
}
