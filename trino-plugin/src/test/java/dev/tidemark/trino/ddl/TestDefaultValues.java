package dev.tidemark.trino.ddl;

import dev.tidemark.format.schema.TableSchema;
import dev.tidemark.format.type.Field;
import org.junit.jupiter.api.Test;

import java.util.Optional;

import static dev.tidemark.testing.Definitions.schema;
import static dev.tidemark.testing.Definitions.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestDefaultValues
{
    @Test
    void testLiteralsBecomePaimonsText()
    {
        assertThat(stored("INT", "NULL")).isEmpty();
        assertThat(stored("BOOLEAN", "TRUE")).hasValue("true");
        assertThat(stored("INT", "1_000")).hasValue("1000");
        assertThat(stored("BIGINT", "-0x1F")).hasValue("-31");
        assertThat(stored("DATE", "DATE '2026-03-01'")).hasValue("2026-03-01");
        assertThat(stored("STRING", "'it''s'")).hasValue("'it's'");
    }

    @Test
    void testInexactDefaultsAreRefused()
    {
        assertThatThrownBy(() -> stored("INT", "1.5")).hasMessage("The default of column 'c' is not an integer: 1.5");
        assertThatThrownBy(() -> stored("BYTES", "X'00'")).hasMessageEndingWith("no exact form for one of type varbinary");
        assertThatThrownBy(() -> stored("ARRAY<INT>", "ARRAY[1]")).hasMessageEndingWith("no exact form for one of type array(integer)");
    }

    @Test
    void testPaimonsTextBecomesALiteral()
    {
        assertThat(literal("BOOLEAN", "Yes")).hasValue("true");
        assertThat(literal("INT", "'7'")).hasValue("7");
        assertThat(literal("DECIMAL(5, 2)", "1.50")).hasValue("DECIMAL '1.50'");
        assertThat(literal("STRING", "'it's'")).hasValue("'it''s'");
        assertThat(literal("ARRAY<INT>", "[1]")).isEmpty();
    }

    @Test
    void testOnlyKeysHaveDefaultsWhereColumnsAreMerged()
    {
        TableSchema partial = schema("id,v", "primary-key=id", "merge-engine=partial-update");
        DefaultValues.checkAllowed(partial, "ID");
        DefaultValues.checkAllowed(schema("id,v", "primary-key=id"), "v");
        assertThatThrownBy(() -> DefaultValues.checkAllowed(partial, "v")).hasMessageStartingWith("Column 'v' cannot have a default");
    }

    private static Optional<String> stored(String type, String literal)
    {
        return DefaultValues.toPaimon("c", type(type), literal);
    }

    private static Optional<String> literal(String type, String text)
    {
        return DefaultValues.toLiteral(schema("c " + type), new Field(0, "c", type(type), Optional.empty(), Optional.of(text)));
    }
}
