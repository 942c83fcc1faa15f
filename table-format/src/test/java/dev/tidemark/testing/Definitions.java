package dev.tidemark.testing;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Types, columns and schemas from text in Paimon's SQL, such as {@code id INT NOT NULL, tags MAP<STRING, ROW<a INT, b DECIMAL(5, 2)>>}.
 * A column without a type is a BIGINT, so {@code k,v} is two of them. Field ids count from 0, in the order of the text.
 */
public final class Definitions
{
    private Definitions() {}

    /**
     * A first schema. It is not validated.
     *
     * @param options such as {@code bucket=2}; {@code primary-key=id,day} and {@code partition=day} give the keys
     */
    public static TableSchema schema(String columns, String... options)
    {
        Options all = Options.of(options(options));
        List<String> primaryKeys = all.getList("primary-key");
        AtomicInteger ids = new AtomicInteger();
        List<Field> fields = fields(columns, ids).stream()
                .map(field -> primaryKeys.contains(field.name()) ? field.withType(field.type().withNullable(false)) : field)
                .toList();
        Options others = all.without("primary-key").without("partition");
        return new TableSchema(0, fields, ids.get() - 1, all.getList("partition"), primaryKeys, others, Optional.empty(), 0);
    }

    /**
     * @param options each as {@code key=value}
     */
    public static Map<String, String> options(String... options)
    {
        Map<String, String> values = new LinkedHashMap<>();
        for (String option : options) {
            values.put(option.substring(0, option.indexOf('=')), option.substring(option.indexOf('=') + 1));
        }
        return values;
    }

    public static List<Field> fields(String columns)
    {
        return fields(columns, new AtomicInteger());
    }

    public static DataType type(String text)
    {
        return type(text, new AtomicInteger());
    }

    /**
     * Splits at the commas that are outside all brackets.
     */
    public static List<String> splitAtTopLevel(String text)
    {
        List<String> parts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int index = 0; index < text.length(); index++) {
            char character = text.charAt(index);
            if (character == '<' || character == '(') {
                depth++;
            }
            else if (character == '>' || character == ')') {
                depth--;
            }
            else if (character == ',' && depth == 0) {
                parts.add(text.substring(start, index).strip());
                start = index + 1;
            }
        }
        parts.add(text.substring(start).strip());
        return parts;
    }

    private static List<Field> fields(String columns, AtomicInteger ids)
    {
        List<Field> fields = new ArrayList<>();
        for (String column : splitAtTopLevel(columns)) {
            String[] nameAndType = column.split(" ", 2);
            fields.add(new Field(ids.getAndIncrement(), nameAndType[0], type(nameAndType.length == 1 ? "BIGINT" : nameAndType[1], ids)));
        }
        return fields;
    }

    private static DataType type(String text, AtomicInteger ids)
    {
        int open = text.indexOf('<');
        if (open < 0) {
            return TypeJson.read(TextNode.valueOf(text));
        }
        String inside = text.substring(open + 1, text.lastIndexOf('>'));
        boolean nullable = !text.endsWith("NOT NULL");
        return switch (text.substring(0, open).strip()) {
            case "ARRAY" -> new DataType.ArrayOf(type(inside, ids), nullable);
            case "MULTISET" -> new DataType.MultisetOf(type(inside, ids), nullable);
            case "MAP" -> new DataType.MapOf(type(splitAtTopLevel(inside).getFirst(), ids), type(splitAtTopLevel(inside).getLast(), ids), nullable);
            case "ROW" -> new DataType.RowOf(fields(inside, ids), nullable);
            default -> throw new IllegalArgumentException("Unknown type: " + text);
        };
    }
}
