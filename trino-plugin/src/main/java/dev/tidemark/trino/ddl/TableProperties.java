package dev.tidemark.trino.ddl;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.tidemark.Internal;
import dev.tidemark.format.io.StoredNames;
import dev.tidemark.format.schema.MergeEngine;
import dev.tidemark.format.schema.OptionKey;
import dev.tidemark.format.schema.OptionKeys;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import dev.tidemark.writer.option.KnownOptions;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.type.TrinoTypes.TYPE_OPERATORS;
import static io.trino.spi.StandardErrorCode.INVALID_COLUMN_PROPERTY;
import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;
import static io.trino.spi.session.PropertyMetadata.stringProperty;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static java.util.Locale.ENGLISH;
import static java.util.stream.Collectors.joining;

/**
 * The properties of tables and columns, and the options of Paimon that they stand for.
 */
@Internal
public final class TableProperties
{
    static final String PRIMARY_KEY = "primary_key";
    static final String PARTITIONED_BY = "partitioned_by";
    static final String EXTRA_PROPERTIES = "extra_properties";
    // The same as a list of key=value, since SHOW CREATE TABLE cannot print a map
    static final String EXTRA_OPTIONS = "extra_options";
    static final String SEQUENCE_GROUP = "sequence_group";
    static final String AGGREGATE_FUNCTION = "aggregate_function";

    // The options whose values name columns, as those of sequence groups do too
    private static final Set<String> COLUMN_LISTS = Set.of(
            OptionKeys.BUCKET_KEY.key(),
            OptionKeys.SEQUENCE_FIELD.key(),
            OptionKeys.ROWKIND_FIELD.key(),
            OptionKeys.CHANGELOG_PRODUCER_ROW_DEDUPLICATE_IGNORE_FIELDS.key(),
            OptionKeys.RECORD_LEVEL_TIME_FIELD.key());
    private static final Set<String> RESERVED = Set.of(OptionKeys.PRIMARY_KEY.key(), OptionKeys.PARTITION.key(), OptionKeys.PATH.key());
    private static final Pattern FIELD_OPTION = Pattern.compile("fields\\.(.+)\\.([^.]+)");

    private TableProperties() {}

    public static List<PropertyMetadata<?>> tableProperties()
    {
        String description = "Other options, under Paimon's names";
        Type textMap = new MapType(VARCHAR, VARCHAR, TYPE_OPERATORS);
        ImmutableList.Builder<PropertyMetadata<?>> properties = ImmutableList.<PropertyMetadata<?>>builder()
                .add(textList(PRIMARY_KEY, "Columns of the primary key"))
                .add(textList(PARTITIONED_BY, "Partition columns"))
                .add(TableLocations.property())
                .add(textList(EXTRA_OPTIONS, "Other options, each as key=value"))
                .add(new PropertyMetadata<>(EXTRA_PROPERTIES, description, textMap, Map.class, null, false, value -> (Map<?, ?>) value, value -> value));
        KnownOptions.keysByProperty().forEach((property, key) -> properties.add(stringProperty(property, "Paimon's option " + key, null, false)));
        return properties.build();
    }

    public static List<PropertyMetadata<?>> columnProperties()
    {
        return ImmutableList.of(
                stringProperty(SEQUENCE_GROUP, "The column, or comma-separated columns, whose order decides which update of this column wins", null, false),
                stringProperty(AGGREGATE_FUNCTION, "The function that merges the values of this column", null, false));
    }

    /**
     * The options that table properties set, or remove where the value is empty. In {@code extra_properties} a null removes one.
     */
    static Map<String, Optional<String>> toOptions(Map<String, Optional<Object>> properties, List<Field> fields)
    {
        Map<String, Optional<String>> options = new LinkedHashMap<>();
        properties.forEach((property, value) -> {
            String key = KnownOptions.keysByProperty().get(property);
            if (key != null) {
                put(options, key, value, fields);
            }
        });
        BiConsumer<Object, @Nullable Object> putExtra = (key, value) -> {
            if (RESERVED.contains(key)) {
                String advice = "Keys are set by %s and %s, and the path by %s.".formatted(PRIMARY_KEY, PARTITIONED_BY, TableLocations.PROPERTY);
                throw error(INVALID_TABLE_PROPERTY, "%s cannot hold '%s'. %s", EXTRA_PROPERTIES, key, advice);
            }
            put(options, (String) key, Optional.ofNullable(value), fields);
        };
        properties.getOrDefault(EXTRA_PROPERTIES, Optional.empty()).ifPresent(extra -> ((Map<?, ?>) extra).forEach(putExtra));
        for (Object item : (List<?>) properties.getOrDefault(EXTRA_OPTIONS, Optional.empty()).orElse(List.of())) {
            List<String> option = Splitter.on('=').limit(2).splitToList((String) item);
            if (option.size() != 2) {
                throw error(INVALID_TABLE_PROPERTY, "Each item of %s must be key=value, but one is '%s'", EXTRA_OPTIONS, item);
            }
            putExtra.accept(option.getFirst(), option.getLast());
        }
        return options;
    }

    /**
     * Those of {@link #toOptions} that are set rather than removed.
     */
    static Options setOptions(Map<String, Optional<String>> changes)
    {
        return Options.of(Maps.transformValues(Maps.filterValues(changes, Optional::isPresent), Optional::orElseThrow));
    }

    /**
     * Adds the options that a column's {@code aggregate_function} and {@code sequence_group} stand for.
     */
    static Options withColumn(Options options, ColumnMetadata column, List<Field> fields)
    {
        Options result = options;
        MergeEngine engine = engine(options);
        if (column.getProperties().get(AGGREGATE_FUNCTION) instanceof String function) {
            checkEngine(column, AGGREGATE_FUNCTION, engine, MergeEngine.AGGREGATION, MergeEngine.PARTIAL_UPDATE);
            OptionKey<?> option = OptionKeys.FIELD_AGGREGATE_FUNCTION.of(column.getName());
            if (option.isSet(result)) {
                throw setTwice(option.key());
            }
            result = result.with(option.key(), function.toLowerCase(ENGLISH));
        }
        if (column.getProperties().get(SEQUENCE_GROUP) instanceof String sequence) {
            checkEngine(column, SEQUENCE_GROUP, engine, MergeEngine.PARTIAL_UPDATE);
            OptionKey<List<String>> group = OptionKeys.FIELD_SEQUENCE_GROUP.of(storedNames(sequence, fields));
            result = result.with(group.key(), String.join(",", Iterables.concat(group.get(result), List.of(column.getName()))));
        }
        return result;
    }

    /**
     * The table properties for {@code SHOW CREATE TABLE}, without the options that are shown as column properties. Column names are in lower case.
     */
    static Map<String, Object> of(TableSchema schema)
    {
        Map<String, Object> properties = new TreeMap<>();
        Map<String, String> extra = new TreeMap<>();
        List<Field> lowerCase = schema.fields().stream().map(field -> field.withName(field.name().toLowerCase(ENGLISH))).toList();
        schema.options().asMap().forEach((key, value) -> {
            if (!key.equals(OptionKeys.PATH.key()) && schema.fields().stream().noneMatch(field -> isColumnProperty(schema, field, key))) {
                String text = storedValue(key, value, lowerCase);
                KnownOptions.property(key).ifPresentOrElse(property -> properties.put(property, text), () -> extra.put(storedKey(key, lowerCase), text));
            }
        });
        if (!extra.isEmpty()) {
            properties.put(EXTRA_OPTIONS, extra.entrySet().stream().map(option -> option.getKey() + "=" + option.getValue()).toList());
        }
        Map.of(PRIMARY_KEY, schema.primaryKeys(), PARTITIONED_BY, schema.partitionKeys()).forEach((property, names) -> {
            if (!names.isEmpty()) {
                properties.put(property, names.stream().map(name -> name.toLowerCase(ENGLISH)).toList());
            }
        });
        return properties;
    }

    static Map<String, Object> of(TableSchema schema, Field column)
    {
        Map<String, Object> properties = new TreeMap<>();
        Optional<String> function = OptionKeys.FIELD_AGGREGATE_FUNCTION.of(column.name()).get(schema);
        function.filter(_ -> mergesColumns(schema.options())).ifPresent(name -> properties.put(AGGREGATE_FUNCTION, name));
        for (String key : schema.options().asMap().keySet()) {
            sequenceOf(schema, column, key).ifPresent(sequence -> properties.put(SEQUENCE_GROUP, sequence.toLowerCase(ENGLISH)));
        }
        return properties;
    }

    /**
     * Whether a row that is written is merged with the stored one column by column.
     */
    static boolean mergesColumns(Options options)
    {
        return engine(options) == MergeEngine.PARTIAL_UPDATE || engine(options) == MergeEngine.AGGREGATION;
    }

    static List<String> columnList(Map<String, Object> properties, String property, List<Field> fields)
    {
        return ((List<?>) properties.getOrDefault(property, List.of())).stream().map(name -> storedName((String) name, fields)).toList();
    }

    private static PropertyMetadata<?> textList(String name, String description)
    {
        return new PropertyMetadata<>(
                name, description, new ArrayType(VARCHAR), List.class, null, false, value -> ImmutableList.copyOf((List<?>) value), value -> value);
    }

    private static void put(Map<String, Optional<String>> options, String key, Optional<Object> value, List<Field> fields)
    {
        Optional<String> text = value.map(given -> storedValue(key, KnownOptions.normalize(key, (String) given), fields));
        if (options.put(storedKey(key, fields), text) != null) {
            throw setTwice(key);
        }
    }

    private static void checkEngine(ColumnMetadata column, String property, MergeEngine engine, MergeEngine... needed)
    {
        if (!List.of(needed).contains(engine)) {
            String engines = Stream.of(needed).map(name -> "'" + Options.spelling(name) + "'").collect(joining(" or "));
            throw error(INVALID_COLUMN_PROPERTY, "The %s of column '%s' needs merge_engine = %s", property, column.getName(), engines);
        }
    }

    private static boolean isColumnProperty(TableSchema schema, Field column, String key)
    {
        boolean function = key.equals(OptionKeys.FIELD_AGGREGATE_FUNCTION.of(column.name()).key());
        return (function && mergesColumns(schema.options())) || sequenceOf(schema, column, key).isPresent();
    }

    // The columns that order the updates of this column, if the key is that of its sequence group
    private static Optional<String> sequenceOf(TableSchema schema, Field column, String key)
    {
        return sequenceColumns(key)
                .filter(_ -> engine(schema.options()) == MergeEngine.PARTIAL_UPDATE)
                .filter(sequence -> OptionKeys.FIELD_SEQUENCE_GROUP.of(sequence).get(schema).contains(column.name()));
    }

    // "a,b" for the key fields.a,b.sequence-group
    private static Optional<String> sequenceColumns(String key)
    {
        Matcher option = FIELD_OPTION.matcher(key);
        return option.matches() ? Optional.of(option.group(1)).filter(names -> OptionKeys.FIELD_SEQUENCE_GROUP.of(names).key().equals(key)) : Optional.empty();
    }

    private static MergeEngine engine(Options options)
    {
        return OptionKeys.MERGE_ENGINE.get(options);
    }

    private static String storedKey(String key, List<Field> fields)
    {
        Matcher option = FIELD_OPTION.matcher(key);
        return option.matches() ? "fields.%s.%s".formatted(storedNames(option.group(1), fields), option.group(2)) : key;
    }

    private static String storedValue(String key, String value, List<Field> fields)
    {
        return COLUMN_LISTS.contains(key) || sequenceColumns(key).isPresent() ? storedNames(value, fields) : value;
    }

    private static String storedNames(String names, List<Field> fields)
    {
        return Splitter.on(',').trimResults().splitToStream(names).map(name -> storedName(name, fields)).collect(joining(","));
    }

    // A name that is no column stays as it is, for the validation of the schema to refuse
    private static String storedName(String name, List<Field> fields)
    {
        return StoredNames.resolve("column", name, fields.stream().map(Field::name).toList()).orElse(name);
    }

    private static TrinoException setTwice(String key)
    {
        return error(INVALID_TABLE_PROPERTY, "Option '%s' is set both by a property and in %s", key, EXTRA_PROPERTIES);
    }
}
