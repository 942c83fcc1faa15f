package dev.tidemark.catalogs.rest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tidemark.format.io.JsonObject;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeJson;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static dev.tidemark.format.Errors.unsupported;

/**
 * The changes, in the protocol's words, that lead from one schema to the next. Columns are matched by id.
 */
final class SchemaDifference
{
    private final List<ObjectNode> changes = new ArrayList<>();
    private boolean renamed;

    private SchemaDifference() {}

    static List<ObjectNode> between(TableSchema before, TableSchema after)
    {
        if (!before.primaryKeyFields().stream().map(Field::id).toList().equals(after.primaryKeyFields().stream().map(Field::id).toList())) {
            throw unsupported("Cannot change a primary key through a REST catalog");
        }
        SchemaDifference difference = new SchemaDifference();
        difference.compareFields(List.of(), before.fields(), after.fields());
        // The server carries a new column name into the options itself, and refuses to be told to change some of them
        if (!difference.renamed) {
            difference.compareOptions(before.options().asMap(), after.options().asMap());
        }
        if (!before.comment().equals(after.comment())) {
            difference.add("updateComment").put("comment", after.comment().orElse(null));
        }
        return difference.changes;
    }

    private void compareOptions(Map<String, String> before, Map<String, String> after)
    {
        Sets.difference(before.keySet(), after.keySet()).forEach(key -> add("removeOption").put("key", key));
        Sets.difference(after.entrySet(), before.entrySet()).forEach(option -> add("setOption").put("key", option.getKey()).put("value", option.getValue()));
    }

    private void compareFields(List<String> parent, List<Field> before, List<Field> after)
    {
        Map<Integer, Field> earlier = Maps.uniqueIndex(before, Field::id);
        Set<Integer> kept = after.stream().map(Field::id).collect(toImmutableSet());
        // The order that the server has after the changes so far
        List<Integer> order = new ArrayList<>();
        for (Field field : before) {
            if (kept.contains(field.id())) {
                order.add(field.id());
            }
            else {
                add("dropColumn", child(parent, field.name()));
            }
        }

        for (int position = 0; position < after.size(); position++) {
            Field field = after.get(position);
            List<String> path = child(parent, field.name());
            Field old = earlier.get(field.id());
            if (old == null) {
                ObjectNode change = add("addColumn", path).put("comment", field.description().orElse(null));
                change.set("dataType", TypeJson.write(field.type()));
                change.set("move", move(after, position));
                order.add(position, field.id());
                field.defaultValue().ifPresent(value -> add("updateColumnDefaultValue", path).put("newDefaultValue", value));
                continue;
            }
            compareField(parent, old, field);
            if (order.get(position) != field.id()) {
                if (!parent.isEmpty()) {
                    throw unsupported("Cannot move field '%s' through a REST catalog", String.join(".", path));
                }
                add("updateColumnPosition").set("move", move(after, position));
                order.remove(Integer.valueOf(field.id()));
                order.add(position, field.id());
            }
        }
    }

    private void compareField(List<String> parent, Field before, Field after)
    {
        List<String> path = child(parent, after.name());
        if (!before.name().equals(after.name())) {
            add("renameColumn", child(parent, before.name())).put("newName", after.name());
            renamed = true;
        }
        compareTypes(path, before.type(), after.type());
        if (!before.description().equals(after.description())) {
            add("updateColumnComment", path).put("newComment", after.description().orElse(null));
        }
        if (!before.defaultValue().equals(after.defaultValue())) {
            add("updateColumnDefaultValue", path).put("newDefaultValue", after.defaultValue().orElse(null));
        }
    }

    private void compareTypes(List<String> path, DataType before, DataType after)
    {
        if (before instanceof DataType.RowOf old && after instanceof DataType.RowOf row) {
            compareFields(path, old.fields(), row.fields());
        }
        else if (before instanceof DataType.ArrayOf old && after instanceof DataType.ArrayOf array) {
            compareTypes(child(path, "element"), old.element(), array.element());
        }
        else if (before instanceof DataType.MapOf old && after instanceof DataType.MapOf map && old.key().equals(map.key())) {
            compareTypes(child(path, "value"), old.value(), map.value());
        }
        else if (!before.withNullable(true).equals(after.withNullable(true))) {
            add("updateColumnType", path).put("keepNullability", true).set("newDataType", TypeJson.write(after));
        }
        if (before.nullable() != after.nullable()) {
            add("updateColumnNullability", path).put("newNullability", after.nullable());
        }
    }

    private static ObjectNode move(List<Field> fields, int position)
    {
        ObjectNode move = JsonObject.newNode().put("fieldName", fields.get(position).name());
        return position == 0 ? move.put("type", "FIRST") : move.put("type", "AFTER").put("referenceFieldName", fields.get(position - 1).name());
    }

    private ObjectNode add(String action, List<String> path)
    {
        ObjectNode change = add(action);
        path.forEach(change.putArray("fieldNames")::add);
        return change;
    }

    private ObjectNode add(String action)
    {
        ObjectNode change = JsonObject.newNode().put("action", action);
        changes.add(change);
        return change;
    }

    private static List<String> child(List<String> parent, String name)
    {
        return ImmutableList.<String>builder().addAll(parent).add(name).build();
    }
}
