package dev.tidemark.trino.ddl;

import com.google.common.collect.Maps;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.writer.schema.SchemaChange;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ColumnPosition;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.testing.Definitions.schema;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestSqlDefinitions
{
    private static final SchemaTableName NAME = new SchemaTableName("plant", "orders");

    @Test
    void testShownDefinitionRecreatesTheTable()
    {
        TableSchema schema = schema(
                "id,day,seq,a,b",
                "primary-key=id,day",
                "partition=day",
                "merge-engine=partial-update",
                "fields.seq.sequence-group=a,b",
                "fields.b.aggregate-function=sum",
                "owner.team=plant");
        ConnectorTableMetadata shown = SqlDefinitions.toMetadata(NAME, schema);
        assertThat(shown.getProperties()).isEqualTo(Map.of(
                "primary_key", List.of("id", "day"),
                "partitioned_by", List.of("day"),
                "merge_engine", "partial-update",
                "extra_options", List.of("owner.team=plant")));
        assertThat(shown.getColumns().get(4).getProperties()).isEqualTo(Map.of("sequence_group", "seq", "aggregate_function", "sum"));
        assertThat(shown.getColumns()).filteredOn(ColumnMetadata::isHidden).extracting(ColumnMetadata::getName)
                .containsExactly("$path", "$bucket", "$snapshot_id");

        TableSchema recreated = SqlDefinitions.toSchema(new ConnectorTableMetadata(NAME, SqlDefinitions.toColumns(schema), shown.getProperties()));
        assertThat(recreated.fields()).isEqualTo(schema.fields());
        assertThat(recreated.options()).isEqualTo(schema.options());
    }

    @Test
    void testOptionsGetTheStoredSpellingOfColumns()
    {
        Map<String, Object> properties = Map.of("bucket_key", "id, plant", "extra_options", List.of("fields.seq.sequence-group=plant"));
        assertThat(changes(schema("Id,Plant,Seq"), properties)).containsExactlyInAnyOrder(
                new SchemaChange.SetOption("bucket-key", Optional.of("Id,Plant")),
                new SchemaChange.SetOption("fields.Seq.sequence-group", Optional.of("Plant")));
    }

    @Test
    void testContradictoryPropertiesAreRefused()
    {
        assertRefused("primary_key cannot be changed", Map.of("primary_key", List.of("id")));
        assertRefused("must be key=value, but one is 'bucket'", Map.of("extra_options", List.of("bucket")));
        assertRefused("Option 'bucket' is set both by a property and in extra_properties", Map.of("bucket", "2", "extra_properties", Map.of("bucket", "4")));
        for (String key : List.of("primary-key", "partition", "path")) {
            assertRefused("extra_properties cannot hold '%s'. Keys are set by primary_key".formatted(key), Map.of("extra_properties", Map.of(key, "id")));
        }
    }

    @Test
    void testAddedColumnJoinsItsSequenceGroup()
    {
        ColumnMetadata column = ColumnMetadata.builder().setName("b").setType(BIGINT).setProperties(Map.of("sequence_group", "seq")).build();
        TableSchema partial = schema("id,seq,a", "primary-key=id", "merge-engine=partial-update", "fields.seq.sequence-group=a");
        assertThat(Alterations.addColumn(partial, column, new ColumnPosition.Last()))
                .hasSize(2)
                .endsWith(new SchemaChange.SetOption("fields.seq.sequence-group", Optional.of("a,b")));
        assertThatThrownBy(() -> Alterations.addColumn(schema("id,seq", "primary-key=id"), column, new ColumnPosition.Last()))
                .hasMessage("The sequence_group of column 'b' needs merge_engine = 'partial-update'");
    }

    private static void assertRefused(String message, Map<String, Object> properties)
    {
        assertThatThrownBy(() -> changes(schema("id"), properties)).hasMessageContaining(message);
    }

    private static List<SchemaChange> changes(TableSchema schema, Map<String, Object> properties)
    {
        return Alterations.setProperties(schema, Maps.transformValues(properties, Optional::of));
    }
}
