package dev.tidemark.ingest.condition;

import dev.tidemark.Internal;
import dev.tidemark.format.Table;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.BlockConverter;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.ingest.Setting;
import dev.tidemark.ingest.value.StoredValues;
import dev.tidemark.reader.ReadSupport;
import dev.tidemark.reader.evolution.PageEvolution;
import dev.tidemark.reader.evolution.SqlValues;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static dev.tidemark.format.Errors.unsupported;
import static dev.tidemark.ingest.Setting.invalid;

/**
 * Finds columns and the fields of rows by the names of one definition of a table, in pages of another. It goes by field id, so a name outlasts
 * a rename. A column that is yet to be added is null, and one that has been dropped is an error.
 *
 * @param named the definition whose names the user has written
 * @param actual the definition whose readable columns the pages have
 */
@Internal
public record Columns(Table table, TableSchema named, TableSchema actual)
{
    boolean isPast()
    {
        return actual.id() < named.id();
    }

    boolean has(String name)
    {
        return !matching(named.fields(), name).isEmpty();
    }

    /**
     * @param path a column, and then the fields that lead into it
     * @param inNamedType whether values are converted to the type that the named definition has
     */
    Term find(Setting setting, List<String> path, boolean inNamedType)
    {
        List<Field> wanted = resolve(setting, path);
        List<Field> found = new ArrayList<>();
        List<Integer> channels = new ArrayList<>();
        for (Field step : wanted) {
            List<Field> fields = found.isEmpty() ? ReadSupport.readableColumns(actual) : membersOf(found.getLast().type());
            int channel = fields.stream().map(Field::id).toList().indexOf(step.id());
            if (channel < 0 && isPast()) {
                return Term.constant(wanted.getLast().type().sqlType(), null);
            }
            if (channel < 0) {
                throw invalid("%s names '%s', which was dropped from table %s. Start again without it", setting, String.join(".", path), table);
            }
            channels.add(channel);
            found.add(inNamedType ? step : fields.get(channel));
        }
        PageEvolution retype = new PageEvolution(table, actual, List.of(found.getFirst()));
        BlockConverter toSql = SqlValues.toSql(found.getLast().type());
        Type type = found.getLast().type().sqlType();
        return new Term(Optional.of(type), (page, position) -> {
            Block cell = page.getBlock(channels.getFirst()).getRegion(position, 1);
            cell = inNamedType ? retype.convert(new Page(cell)).getBlock(0) : cell;
            for (int depth = 1; depth < channels.size(); depth++) {
                cell = RowBlock.getRowFieldsFromBlock(cell).get(channels.get(depth));
            }
            return StoredValues.read(type, toSql.convert(cell), 0);
        });
    }

    private List<Field> resolve(Setting setting, List<String> path)
    {
        List<Field> steps = new ArrayList<>();
        for (String name : path) {
            List<Field> fields = steps.isEmpty() ? named.fields() : membersOf(steps.getLast().type());
            List<Field> found = matching(fields, name);
            if (found.size() != 1) {
                String owner = steps.isEmpty() ? "table %s has the columns".formatted(table) : "'%s' has the fields".formatted(steps.getLast().name());
                throw invalid("%s names '%s', but %s %s", setting, String.join(".", path), owner, fields.stream().map(Field::name).toList());
            }
            if (!found.getFirst().type().isSupported()) {
                throw unsupported("%s names '%s', whose type cannot be read from table %s", setting, name, table);
            }
            steps.add(found.getFirst());
        }
        return steps;
    }

    // As in Trino, case does not matter even in quotes. It only decides between names that differ in nothing else.
    private static List<Field> matching(List<Field> fields, String name)
    {
        List<Field> exact = fields.stream().filter(field -> field.name().equals(name)).toList();
        return exact.isEmpty() ? fields.stream().filter(field -> field.name().equalsIgnoreCase(name)).toList() : exact;
    }

    private static List<Field> membersOf(DataType type)
    {
        return type instanceof DataType.RowOf row ? row.fields() : List.of();
    }
}
