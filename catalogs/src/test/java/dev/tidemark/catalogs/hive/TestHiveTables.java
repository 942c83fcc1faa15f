package dev.tidemark.catalogs.hive;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.tidemark.format.TableName;
import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.DataType.ArrayOf;
import dev.tidemark.format.type.DataType.Unsupported;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import io.trino.hive.thrift.metastore.FieldSchema;
import io.trino.hive.thrift.metastore.Table;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The expected spellings are those of Paimon's {@code HiveTypeUtils} and {@code HiveCatalog}.
 */
final class TestHiveTables
{
    private static final TableName NAME = new TableName("plant", "orders");
    private static final DataType INSTANT = DataType.of(TypeKind.TIMESTAMP_LTZ, 3);
    private static final Field ID = new Field(0, "id", DataType.of(TypeKind.INT));

    @Test
    void testTypes()
    {
        Table table = create(schema(
                Map.of(), new Field(1, "v", DataType.of(TypeKind.VARIANT)), new Field(2, "at", INSTANT), new Field(3, "ats", new ArrayOf(INSTANT, true))));
        assertThat(table.getSd().getCols()).extracting(FieldSchema::getType)
                .containsExactly("int", "struct<value:binary,metadata:binary>", "timestamp", "array<timestamp with local time zone>");
    }

    @Test
    void testAlterKeepsWhatPaimonSpelled()
    {
        Field vector = new Field(3, "embedding", new Unsupported("VECTOR", "\"VECTOR\"", true));
        TableSchema schema = schema(Map.of(), new Field(1, "at", INSTANT), new Field(2, "ats", new ArrayOf(INSTANT, true)), vector);
        Table table = create(schema);
        List<String> theirs = List.of("int", "timestamp with local time zone", "array<timestamp>", "array<float>");
        Streams.forEachPair(table.getSd().getCols().stream(), theirs.stream(), FieldSchema::setType);

        assertThat(HiveTables.withSchema(table, schema).getSd().getCols()).extracting(FieldSchema::getType).isEqualTo(theirs);
    }

    @Test
    void testOptionsAreCopiedButCannotRedefineTheTable()
    {
        TableSchema first = schema(Map.of("bucket", "2", "owner.team", "plant", "paimon_location", "/other", "EXTERNAL", "TRUE"));
        Table table = create(first);
        assertThat(table.getParameters()).containsEntry("bucket", "2").containsEntry("primary-key", "id").containsEntry("bucket-key", "id")
                .doesNotContainKey("EXTERNAL");
        assertThat(HiveTables.location(table)).isEqualTo("/orders");

        Table altered = HiveTables.withSchema(HiveTables.withoutOptions(table, first), schema(Map.of("bucket", "4")));
        assertThat(altered.getParameters()).containsEntry("bucket", "4").containsEntry("table_type", "PAIMON").doesNotContainKey("owner.team");
    }

    private static Table create(TableSchema schema)
    {
        return HiveTables.newTable(NAME, "owner", "/orders", schema, false);
    }

    private static TableSchema schema(Map<String, String> options, Field... values)
    {
        return new TableSchema(0, Lists.asList(ID, values), values.length, List.of(), List.of("id"), Options.of(options), Optional.empty(), 0);
    }
}
