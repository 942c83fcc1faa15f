package dev.tidemark.cli;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

final class TestStatements
{
    @Test
    void testSemicolonsInQuotesAndComments()
    {
        assertThat(Statements.split("SELECT 'a;''b', \"c;\" /* ; */; -- ;\nSELECT 2").all())
                .containsExactly("SELECT 'a;''b', \"c;\" /* ; */", "-- ;\nSELECT 2");
        assertThat(Statements.split("-- old Mac\rSELECT 1;\r").all()).containsExactly("-- old Mac\rSELECT 1");
    }

    @Test
    void testUnfinishedStatement()
    {
        Statements statements = Statements.split("SELECT 1;; SELECT 'a;\n");
        assertThat(statements.complete()).containsExactly("SELECT 1");
        assertThat(statements.rest()).isEqualTo(" SELECT 'a;\n");
        assertThat(Statements.split("SELECT 1; -- done\n").rest()).isEmpty();
    }
}
