package dev.tidemark.conformance.sql;

import dev.tidemark.conformance.PaimonTable;
import org.apache.paimon.schema.SchemaChange;
import org.junit.jupiter.api.Test;

import java.util.Map;

import static dev.tidemark.conformance.sql.SharedWarehouse.PAIMON;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

final class TestDefinitions
{
    @Test
    void testPropertiesBecomeOptions()
    {
        SQL.run(
                """
                CREATE TABLE order_state (
                    order_id bigint COMMENT 'From the ERP',
                    due date WITH (sequence_group = 'erp_seq'), erp_seq bigint,
                    scrap bigint WITH (sequence_group = 'qa_seq', aggregate_function = 'sum'), qa_seq bigint)
                COMMENT 'Orders'
                WITH (primary_key = ARRAY['Order_Id'], merge_engine = 'PARTIAL_UPDATE', bucket = '4', snapshot_time_retained = '7 d',
                    extra_properties = MAP(ARRAY['owner.team'], ARRAY['planning']))
                """);
        Map<String, String> options = Map.of(
                "bucket", "4",
                "merge-engine", "partial-update",
                "snapshot.time-retained", "7 d",
                "owner.team", "planning",
                "fields.erp_seq.sequence-group", "due",
                "fields.qa_seq.sequence-group", "scrap",
                "fields.scrap.aggregate-function", "sum");
        assertThat(PAIMON.table("order_state").load().schemaManager().latest().orElseThrow().options()).isEqualTo(options);

        SQL.run("%s", ((String) SQL.value("SHOW CREATE TABLE order_state")).replace("order_state", "order_copy"));
        assertThat(PAIMON.table("order_copy").load().schemaManager().latest()).usingRecursiveComparison().ignoringFields("value.timeMillis")
                .isEqualTo(PAIMON.table("order_state").load().schemaManager().latest());
    }

    @Test
    void testDefaults()
    {
        SQL.run("CREATE TABLE defaults (k integer, unit varchar DEFAULT 'it''s', price decimal(5, 2) DEFAULT 1.50, since timestamp(3) DEFAULT TIMESTAMP "
                + "'2026-01-02 03:04:05.006')");
        SQL.run("INSERT INTO defaults (k) VALUES 1");
        PAIMON.table("defaults").commit(insert(2, null, null, null));
        assertThat(SQL.rows("SELECT DISTINCT unit, CAST(price AS varchar), CAST(since AS varchar) FROM defaults"))
                .containsExactly(row("it's", "1.50", "2026-01-02 03:04:05.006"));

        PaimonTable partial = PAIMON.create("partial_defaults", "k INT, n INT, v STRING", "primary-key=k", "bucket=1", "merge-engine=partial-update")
                .alter(SchemaChange.updateColumnDefaultValue(new String[] {"v"}, "'default'"))
                .commit(insert(1, 1, "real"));
        SQL.run("INSERT INTO partial_defaults (k, n) VALUES (1, 2)");
        assertThat(partial.rows()).containsExactly(row(1, 2, "real"));
        SQL.fails("ALTER TABLE partial_defaults ALTER COLUMN n SET DEFAULT 0").hasMessageContaining("cannot have a default");
    }

    @Test
    void testStoredNamesKeepTheirCase()
    {
        PaimonTable table = PAIMON.create("Mixed.Orders", "OrderId INT, Seq INT, Detail ROW<Part STRING, old INT>, Gone INT", "primary-key=OrderId", "bucket=1")
                .commit(insert(1, 5, row("bolt", 1), 0));

        SQL.run("ALTER TABLE mixed.orders SET PROPERTIES sequence_field = 'seq'");
        SQL.run("ALTER TABLE mixed.orders DROP COLUMN gone");
        SQL.run("ALTER TABLE mixed.orders DROP COLUMN detail.old");
        SQL.run("ALTER TABLE mixed.orders ADD COLUMN detail.units bigint");
        SQL.run("ALTER TABLE mixed.orders ALTER COLUMN seq SET DATA TYPE bigint");
        SQL.run("ALTER TABLE mixed.orders ADD COLUMN note varchar AFTER orderid");
        SQL.run("ALTER TABLE mixed.orders RENAME COLUMN note TO remark");
        SQL.run("INSERT INTO mixed.orders VALUES (1, 'late', 4, NULL), (2, 'new', 1, ROW('nut', 3))");

        assertThat(table.load().schema().fieldNames()).containsExactly("OrderId", "remark", "Seq", "Detail");
        assertThat(table.load().schema().options()).containsEntry("sequence.field", "Seq");
        assertThat(table.rows()).containsExactlyInAnyOrder(row(1, null, 5, row("bolt", null)), row(2, "new", 1, row("nut", 3)));
        SQL.fails("ALTER TABLE mixed.orders ALTER COLUMN remark SET DATA TYPE varchar(1)").hasMessageContaining("might not fit");
        SQL.fails("CREATE TABLE mixed.orders (k integer)").hasMessageContaining("already exists");
    }

    @Test
    void testBranches()
    {
        SQL.run("CREATE TABLE trunk WITH (primary_key = ARRAY['k']) AS SELECT 1 k");
        SQL.run("CREATE BRANCH trial IN TABLE trunk");
        SQL.run("INSERT INTO trunk@trial VALUES 2");
        SQL.run("DELETE FROM trunk@trial WHERE k = 1");
        assertThat(PAIMON.table("trunk").rows()).containsExactly(row(1));
        assertThat(PAIMON.table("trunk").suffixed("branch_trial").rows()).containsExactly(row(2));
        SQL.fails("DROP TABLE \"trunk$branch_trial\"").hasMessageContaining("is a branch");

        PAIMON.table("trunk").tag("trial");
        SQL.fails("SELECT * FROM trunk FOR VERSION AS OF 'trial'").hasMessageContaining("both a tag and a branch");

        SQL.run("ALTER BRANCH main IN TABLE trunk FAST FORWARD TO trial");
        SQL.run("DROP BRANCH trial IN TABLE trunk");
        assertThat(PAIMON.table("trunk").rows()).containsExactly(row(2));
        assertThat(SQL.rows("SHOW BRANCHES IN TABLE trunk")).containsExactly(row("main"));
    }
}
