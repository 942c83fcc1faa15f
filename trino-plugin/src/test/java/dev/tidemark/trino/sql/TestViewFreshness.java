package dev.tidemark.trino.sql;

import dev.tidemark.writer.WrittenTable;
import dev.tidemark.writer.upkeep.Branching;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.delete;
import static dev.tidemark.testing.Change.insert;
import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.MaterializedView.refreshed;
import static dev.tidemark.trino.sql.Sql.SQL;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("long")
final class TestViewFreshness
{
    @ParameterizedTest
    @ValueSource(strings = {
            "bucket=-1",
            "deletion-vectors.enabled=true",
            "primary-key=k;bucket=2",
            "primary-key=k",
            "primary-key=k;bucket=1;deletion-vectors.enabled=true",
            "primary-key=k;bucket=1;merge-engine=aggregation;fields.v.aggregate-function=sum",
            "primary-key=k;bucket=1;merge-engine=partial-update",
            "primary-key=k;bucket=1;tidemark.history.retention=1 d",
    })
    void testUpkeepLeavesItFreshAndDataDoesNot(String options)
    {
        String name = "mv_kind_" + Integer.toHexString(options.hashCode());
        WrittenTable table = Sql.create(name, "k INT, v INT", options.split(";"));
        IntStream.range(0, 6).forEach(key -> table.with(insert(key % 4, key)));
        MaterializedView view = refreshed(name + "_view", "SELECT k, v FROM %s", name);
        String alter = "ALTER TABLE " + name;
        view.assertFreshAfter(alter + " EXECUTE optimize", "ANALYZE " + name, alter + " EXECUTE optimize_manifests", alter + " EXECUTE create_tag('t')");
        table.expire();
        assertThat(table.table().snapshots().ids()).hasSizeLessThan(3);
        view.assertIs("FRESH").assertStaleAfter("UPDATE %s SET v = 9 WHERE k = 1".formatted(name));

        // A data commit that upkeep and expiry have covered up
        SQL.run("DELETE FROM %s WHERE k = 2", name);
        SQL.run("%s EXECUTE optimize", alter);
        SQL.run("ANALYZE %s", name);
        table.expire();
        view.assertIs("STALE");
    }

    @Test
    void testCommitsOfEachKind()
    {
        Sql.create("mv_commits", "k INT, v INT", "primary-key=k", "bucket=1").with(insert(1, 1)).with(insert(2, 2));
        String create = "TABLE mv_commits WITH (primary_key = ARRAY['k']) AS SELECT %s AS k, 1 AS v";
        MaterializedView view = refreshed("mv_of_commits", "SELECT * FROM mv_commits")
                .assertStaleAfter("ALTER TABLE mv_commits EXECUTE rollback_to_snapshot(1)", "INSERT INTO mv_commits VALUES (3, 3)")
                .assertStaleAfter("ALTER TABLE mv_commits EXECUTE restore(version => '1')")
                .assertStaleAfter("ALTER TABLE mv_commits EXECUTE rollback_to_snapshot(2)")
                .assertStaleAfter("TRUNCATE TABLE mv_commits")
                .assertStaleAfter("CREATE OR REPLACE " + create.formatted(5))
                .assertStaleAfter("DROP TABLE mv_commits", "CREATE " + create.formatted(6))
                .assertStaleAfter("DROP TABLE mv_commits", "CREATE " + create.formatted(7))
                .assertFreshAfter("CREATE BRANCH b IN TABLE mv_commits", "INSERT INTO mv_commits@b VALUES (8, 8)")
                .assertStaleAfter("ALTER BRANCH main IN TABLE mv_commits FAST FORWARD TO b");
        SQL.run("DROP TABLE mv_commits");
        assertThat(view.freshness()).isEqualTo("STALE");
    }

    @Test
    void testSameIdAfterRollbackThatHasExpired()
    {
        WrittenTable table = Sql.create("mv_reused", "k INT", "primary-key=k", "bucket=1").with(insert(1)).with(insert(2));
        MaterializedView view = refreshed("mv_of_reused", "SELECT * FROM mv_reused");
        SQL.run("ALTER TABLE mv_reused EXECUTE rollback_to_snapshot(1)");
        table.with(insert(3)).compact().expire();
        assertThat(table.table().snapshots().ids()).containsExactly(3L);
        view.assertIs("STALE");
    }

    @Test
    void testCompactionThatShowsRows()
    {
        WrittenTable table = Sql.create("mv_hidden", "k INT", "primary-key=k", "bucket=1", "deletion-vectors.enabled=true", "write-only=true").with(insert(1));
        MaterializedView view = refreshed("mv_of_hidden", "SELECT * FROM mv_hidden");
        assertThat(SQL.rows("TABLE mv_of_hidden")).isEmpty();
        table.compact();
        view.assertIs("STALE");
        table.expire();
        view.assertIs("STALE");

        Sql.create("mv_uncompacted", "k INT", "primary-key=k", "bucket=1").with(insert(1)).with(insert(2));
        refreshed("mv_of_optimized", "SELECT * FROM \"mv_uncompacted$ro\"").assertStaleAfter("ALTER TABLE mv_uncompacted EXECUTE optimize");
    }

    @Test
    void testAlterations()
    {
        Sql.create("mv_altered", "k INT, a INT, b INT", "primary-key=k", "bucket=1").with(insert(1, 2, 3)).with(insert(2, 4, 5)).with(delete(2, 4, 5));
        String alter = "ALTER TABLE mv_altered ";
        MaterializedView all = refreshed("mv_of_all", "SELECT * FROM mv_altered");
        MaterializedView view = refreshed("mv_of_altered", "SELECT k, a * 2 AS twice FROM mv_altered")
                .assertFreshAfter("COMMENT ON TABLE mv_altered IS 'x'", "COMMENT ON COLUMN mv_altered.a IS 'x'", alter + "SET PROPERTIES file_format = 'orc'");
        all.assertIs("FRESH");
        view.assertFreshAfter(alter + "ADD COLUMN c integer");
        assertThat(all.freshness()).isEqualTo("STALE");
        view.assertStaleAfter(alter + "RENAME COLUMN a TO d", alter + "RENAME COLUMN b TO a")
                .assertStaleAfter(alter + "DROP COLUMN a", alter + "ADD COLUMN a integer")
                .assertStaleAfter(alter + "SET PROPERTIES ignore_delete = 'true'");
    }

    @Test
    void testViewsBeneath()
    {
        Sql.create("mv_base", "n INT").with(insert(1), insert(2));
        SQL.run("CREATE VIEW mv_plain AS SELECT n FROM mv_base");
        MaterializedView inner = refreshed("mv_inner", "SELECT n FROM mv_plain")
                .assertFreshAfter("COMMENT ON VIEW mv_plain IS 'x'")
                .assertStaleAfter("CREATE OR REPLACE VIEW mv_plain AS SELECT n FROM mv_base WHERE n > 1");
        MaterializedView outer = refreshed("mv_outer", "SELECT sum(n) AS total FROM mv_inner").assertStaleAfter("INSERT INTO mv_base VALUES 3");
        inner.refresh();
        outer.assertIs("FRESH").assertStaleAfter("CREATE OR REPLACE MATERIALIZED VIEW mv_inner AS SELECT n + 1 AS n FROM mv_base");

        // A view that is made from stale rows is stale
        inner.refresh();
        SQL.run("INSERT INTO mv_base VALUES 4");
        outer.refresh().assertIs("STALE");
        inner.refresh();
        outer.refresh().assertIs("FRESH");
    }

    @Test
    void testBranchesAndFixedVersions()
    {
        WrittenTable table = Sql.create("mv_versions", "p INT, n INT", "partition=p").with(insert(1, 1)).tag("t").tag("u").with(insert(1, 2));
        new Branching(table.table(), Clock.systemUTC()).create("b", Optional.of("t"));
        String instant = "from_iso8601_timestamp('%s')".formatted(table.table().snapshots().get(2).time());
        MaterializedView tagged = refreshed("mv_of_tag", "SELECT * FROM mv_versions FOR VERSION AS OF 'u'");
        MaterializedView numbered = refreshed("mv_of_id", "SELECT * FROM mv_versions FOR VERSION AS OF 2");
        MaterializedView timed = refreshed("mv_of_time", "SELECT * FROM mv_versions FOR TIMESTAMP AS OF %s", instant);
        MaterializedView branch = refreshed("mv_of_branch", "SELECT * FROM mv_versions FOR VERSION AS OF 'b'");
        table.with(insert(1, 3));
        Stream.of(tagged, numbered, timed, branch).forEach(view -> view.assertIs("FRESH"));
        branch.assertStaleAfter("INSERT INTO mv_versions@b VALUES (2, 4)");
        numbered.assertStaleAfter("ALTER TABLE mv_versions EXECUTE rollback_to_snapshot(1)", "INSERT INTO mv_versions VALUES (1, 5)");
        tagged.assertStaleAfter("ALTER TABLE mv_versions EXECUTE delete_tag('u')", "ALTER TABLE mv_versions EXECUTE create_tag('u')");
        table.with(insert(1, 6)).expire();
        assertThat(numbered.freshness()).isEqualTo("FRESH");

        refreshed("mv_of_fallback", "SELECT * FROM mv_versions")
                .assertStaleAfter("ALTER TABLE mv_versions SET PROPERTIES extra_options = ARRAY['scan.fallback-branch=b']")
                .assertStaleAfter("INSERT INTO mv_versions@b VALUES (3, 7)");
    }

    @Test
    void testSourcesThatAreNotScanned()
    {
        SQL.run("CREATE TABLE mv_unread (p integer, n integer) WITH (partitioned_by = ARRAY['p'])");
        MaterializedView counted = refreshed("mv_of_count", "SELECT count(*) AS c FROM mv_unread");
        MaterializedView pruned = refreshed("mv_of_nothing", "SELECT * FROM mv_unread WHERE p = 7");
        counted.assertStaleAfter("INSERT INTO mv_unread VALUES (1, 1)");
        pruned.assertIs("STALE").refresh().assertStaleAfter("INSERT INTO mv_unread VALUES (7, 1)").assertStaleAfter("DELETE FROM mv_unread").assertIs("FRESH");
        assertThat(SQL.rows("TABLE mv_of_nothing")).isEmpty();
        refreshed("mv_of_constant", "SELECT 1 AS n").assertIs("FRESH");
    }

    @Test
    void testUnknownSources()
    {
        Sql.create("mv_known", "k INT", "primary-key=k", "bucket=1").with(insert(1));
        SQL.run("CREATE VIEW mv_today AS SELECT k FROM mv_known WHERE current_date > DATE '2000-01-01'");
        List<String> sources = List.of(
                "\"mv_known$snapshots\"",
                "\"mv_known$changes\"",
                "\"mv_known$by_day\"",
                "TABLE(system.table_versions('test', 'mv_known'))",
                "tpch.tiny.region",
                "mv_known WHERE random() < 2",
                "mv_known WHERE year(now()) > 2000",
                "mv_known WHERE \"$snapshot_id\" > 0",
                "mv_today");
        for (String source : sources) {
            assertThat(refreshed("mv_unknown_" + sources.indexOf(source), "SELECT count(*) AS c FROM %s", source).freshness()).as(source).isEqualTo("UNKNOWN");
        }
        refreshed("mv_of_words", "SELECT k AS now, 'it''s now() or current_date' AS \"current_date\" FROM mv_known").assertIs("FRESH");
    }

    @Test
    void testErasedRowsAreNotServedWithinTheGracePeriod()
    {
        Sql.create("mv_people", "k INT", "primary-key=k", "bucket=1", "tidemark.history.retention=1 d").with(insert(1), insert(2));
        List<String> views = List.of("mv_people_now", "mv_people_then", "mv_people_nested");
        List<String> sources = List.of("mv_people", "mv_people FOR VERSION AS OF 1", "mv_people_now");
        for (String view : views) {
            SQL.run("CREATE MATERIALIZED VIEW %s AS SELECT k FROM %s", view, sources.get(views.indexOf(view)));
            SQL.run("REFRESH MATERIALIZED VIEW %s", view);
        }
        SQL.run("ALTER TABLE mv_people EXECUTE erase WHERE k = 1");
        for (String view : views) {
            assertThat(SQL.rows("TABLE %s", view)).as(view).containsExactly(row(2));
            assertThat(SQL.run("REFRESH MATERIALIZED VIEW %s", view)).isEqualTo(1);
            assertThat(new MaterializedView(view, "SELECT 2").freshness()).isEqualTo("FRESH");
        }
    }
}
