package dev.tidemark.catalogs.rest;

import dev.tidemark.format.schema.Options;
import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.DataType;
import dev.tidemark.format.type.Field;
import dev.tidemark.format.type.TypeKind;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.testing.Definitions.schema;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestSchemaDifference
{
    private static final TableSchema BEFORE = schema("id INT, a INT, b ROW<x INT>", "primary-key=id", "bucket=1");
    private static final Field ID = BEFORE.fields().get(0);
    private static final Field A = BEFORE.fields().get(1);
    private static final Field B = BEFORE.fields().get(2);

    @Test
    void testOptions()
    {
        assertThat(changes(BEFORE.options(), ID, A, B)).isEmpty();
        assertThat(changes(Options.of(Map.of("owner", "plant")), ID, A, B))
                .containsExactly("{action:removeOption,key:bucket}", "{action:setOption,key:owner,value:plant}");
    }

    @Test
    void testRenameLeavesTheOptionsToTheServer()
    {
        assertThat(changes(BEFORE.options().with("sequence.field", "c"), ID, A.withName("c"), B))
                .containsExactly("{action:renameColumn,fieldNames:[a],newName:c}");
    }

    @Test
    void testColumnsAreMatchedById()
    {
        assertThat(changes(BEFORE.options(), ID, new Field(9, "a", A.type()), B)).containsExactly(
                "{action:dropColumn,fieldNames:[a]}",
                "{action:addColumn,fieldNames:[a],comment:null,dataType:INT,move:{fieldName:a,type:AFTER,referenceFieldName:id}}");
        assertThat(changes(BEFORE.options(), B, ID, A)).containsExactly("{action:updateColumnPosition,move:{fieldName:b,type:FIRST}}");
    }

    @Test
    void testMembersAreNamedByPath()
    {
        Field wider = B.withType(new DataType.RowOf(List.of(new Field(3, "x", DataType.of(TypeKind.BIGINT))), true));
        assertThat(changes(BEFORE.options(), ID, A, wider))
                .containsExactly("{action:updateColumnType,fieldNames:[b,x],keepNullability:true,newDataType:BIGINT}");
    }

    @Test
    void testKeyCannotChange()
    {
        assertThatThrownBy(() -> SchemaDifference.between(BEFORE, schema("id INT, a INT", "primary-key=a")))
                .hasMessage("Cannot change a primary key through a REST catalog");
    }

    // The requests as JSON without quotes
    private static List<String> changes(Options options, Field... fields)
    {
        TableSchema after = new TableSchema(1, List.of(fields), 9, List.of(), List.of("id"), options, Optional.empty(), 0);
        return SchemaDifference.between(BEFORE, after).stream().map(change -> change.toString().replace("\"", "")).toList();
    }
}
