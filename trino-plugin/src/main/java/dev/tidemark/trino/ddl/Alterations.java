package dev.tidemark.trino.ddl;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import dev.tidemark.Internal;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.schema.ViewMark;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;
import dev.tidemark.trino.catalog.ViewStorage;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ColumnPosition;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static dev.tidemark.format.Errors.error;
import static dev.tidemark.format.Errors.unsupported;
import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;

/**
 * The changes of schema that the longer forms of {@code ALTER TABLE} stand for.
 */
@Internal
public final class Alterations
{
    private Alterations() {}

    public static List<SchemaChange> addColumn(TableSchema schema, ColumnMetadata column, ColumnPosition position)
    {
        if (!column.isNullable()) {
            throw unsupported("This connector does not support adding not null columns");
        }
        Field field = SqlDefinitions.toField(column, () -> 0);
        field.defaultValue().ifPresent(_ -> DefaultValues.checkAllowed(schema, field.name()));
        ImmutableList.Builder<SchemaChange> changes = ImmutableList.builder();
        changes.add(new SchemaChange.AddColumn(List.of(field.name()), field.type(), field.description(), field.defaultValue(), switch (position) {
            case ColumnPosition.First _ -> SchemaChange.Position.FIRST;
            case ColumnPosition.After after -> new SchemaChange.After(after.columnName());
            case ColumnPosition.Last _ -> SchemaChange.Position.LAST;
        }));
        Map<String, String> options = TableProperties.withColumn(schema.options(), column, schema.fields()).asMap();
        Sets.difference(options.entrySet(), schema.options().asMap().entrySet())
                .forEach(option -> changes.add(new SchemaChange.SetOption(option.getKey(), Optional.of(option.getValue()))));
        return changes.build();
    }

    public static SchemaChange addField(List<String> parentPath, String name, Type type)
    {
        List<String> path = ImmutableList.<String>builder().addAll(parentPath).add(name).build();
        return new SchemaChange.AddColumn(path, PaimonTypes.toDataType(type, () -> 0), Optional.empty(), Optional.empty(), SchemaChange.Position.LAST);
    }

    public static SchemaChange dropField(PaimonColumnHandle column, List<String> fieldPath)
    {
        return new SchemaChange.DropColumn(ImmutableList.<String>builder().add(column.name()).addAll(fieldPath).build());
    }

    public static SchemaChange setType(TableSchema schema, List<String> path, Type type)
    {
        DataType target = PaimonTypes.toDataType(type, () -> 0);
        Widening.typeAt(new DataType.RowOf(schema.fields(), false), path).filter(current -> !Widening.keepsValues(current, target)).ifPresent(current -> {
            String change = "'%s' from %s to %s".formatted(String.join(".", path), TypeJson.describe(current.withNullable(true)), TypeJson.describe(target));
            throw unsupported("Cannot change the type of %s: stored values might not fit. Add a column and fill it with UPDATE.", change);
        });
        return new SchemaChange.SetType(path, target);
    }

    public static SchemaChange setDefault(TableSchema schema, PaimonColumnHandle column, String literal)
    {
        DefaultValues.checkAllowed(schema, column.name());
        DataType type = schema.fieldById(column.fieldId()).orElseThrow().type();
        return new SchemaChange.SetDefault(List.of(column.name()), DefaultValues.toPaimon(column.name(), type, literal));
    }

    public static List<SchemaChange> setProperties(TableSchema schema, Map<String, Optional<Object>> properties)
    {
        for (String fixed : List.of(TableProperties.PRIMARY_KEY, TableProperties.PARTITIONED_BY, TableLocations.PROPERTY)) {
            if (properties.containsKey(fixed)) {
                throw error(INVALID_TABLE_PROPERTY, "The property %s cannot be changed, since the files are laid out by it. Use CREATE TABLE AS.", fixed);
            }
        }
        if (Stream.of(TableProperties.EXTRA_PROPERTIES, TableProperties.EXTRA_OPTIONS).map(properties::get).anyMatch(Optional.empty()::equals)) {
            throw error(INVALID_TABLE_PROPERTY, "To remove one of the extra_properties, set it to NULL: extra_properties = MAP(ARRAY['key'], ARRAY[NULL])");
        }
        Map<String, Optional<String>> options = TableProperties.toOptions(properties, schema.fields());
        if (options.containsKey(ViewMark.OPTION)) {
            throw ViewStorage.reservedOption();
        }
        return options.entrySet().stream()
                .map(option -> new SchemaChange.SetOption(option.getKey(), option.getValue()))
                .collect(toImmutableList());
    }
}
