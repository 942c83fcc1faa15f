package dev.tidemark.conformance.faults;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A statement whose file operations are failed in turn, and the statements that prepare its warehouse. Most tables sum, so a statement
 * that applies twice shows, and keep three snapshots, so that each write also expires one.
 */
enum Scenario
{
    INSERT(summing("bucket = '1', full_compaction_delta_commits = '1'"), "INSERT INTO t VALUES (1, 100), (9, 100)"),
    INSERT_APPENDS(table("compaction_min_file_num = '2'"), "INSERT INTO t VALUES (1, 100)"),
    INSERT_UNDER_VECTORS(summing("deletion_vectors_enabled = 'true', changelog_producer = 'lookup'"), "INSERT INTO t VALUES (1, 100), (9, 100)"),
    MERGE(summing("bucket = '1', changelog_producer = 'input'"), Scenario.MERGING),
    MERGE_UNDER_VECTORS(table("deletion_vectors_enabled = 'true'"), Scenario.MERGING),
    DELETE_PARTITION(table("partitioned_by = ARRAY['k']"), "DELETE FROM t WHERE k = 1"),
    CREATE_AS(List.of(), "CREATE TABLE t AS SELECT BIGINT '1' AS k"),
    REPLACE(table("bucket = '-1'"), "CREATE OR REPLACE TABLE t AS SELECT BIGINT '7' AS other"),
    OPTIMIZE(summing("bucket = '1'"), "ALTER TABLE t EXECUTE optimize"),
    OPTIMIZE_MANIFESTS(summing("bucket = '1'"), "ALTER TABLE t EXECUTE optimize_manifests"),
    RESCALE(summing("bucket = '1'"), "ALTER TABLE t EXECUTE rescale(bucket => 2)"),
    ROLLBACK(then(summing("bucket = '1'"), "ALTER TABLE t EXECUTE create_tag('late')"), "ALTER TABLE t EXECUTE rollback_to_snapshot(2, true)"),
    ROLLBACK_TO_EXPIRED(then(summing("bucket = '1', changelog_num_retained_max = '9'"), Scenario.WRITE), "ALTER TABLE t EXECUTE rollback_to_tag('first')"),
    ROLLBACK_OF_REPLACE(
            then(table("bucket = '-1'"), "CREATE OR REPLACE TABLE t AS SELECT BIGINT '7' AS other", "ALTER TABLE t ADD COLUMN more bigint"),
            "ALTER TABLE t EXECUTE rollback_to_tag('first')"),
    EXPIRE_SNAPSHOTS(
            then(summing("bucket = '1'"), "CREATE BRANCH b IN TABLE t", "ALTER TABLE t EXECUTE delete_tag('base-of-b')", "ALTER TABLE t EXECUTE optimize"),
            "ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')"),
    EXPIRE_CHANGELOG(
            then(
                    summing("bucket = '1', changelog_num_retained_max = '9'"),
                    "ALTER TABLE t EXECUTE optimize",
                    Scenario.WRITE,
                    "ALTER TABLE t SET PROPERTIES snapshot_num_retained_max = '1', changelog_num_retained_max = '2'"),
            "ALTER TABLE t EXECUTE expire_snapshots"),
    EXPIRE_PARTITIONS(
            then(
                    table("partitioned_by = ARRAY['k']"),
                    "INSERT INTO t VALUES (20200101, 1)",
                    "ALTER TABLE t SET PROPERTIES partition_expiration_time = '1 d', partition_timestamp_formatter = 'yyyyMMdd'"),
            "ALTER TABLE t EXECUTE expire_partitions"),
    REMOVE_ORPHANS(
            then(summing("bucket = '1'"), "CREATE BRANCH b WITH (tag = 'first') IN TABLE t", "ALTER TABLE t EXECUTE rollback_to_snapshot(3)"),
            "ALTER TABLE t EXECUTE remove_orphan_files(retention_threshold => '0s')"),
    CREATE_TAG(summing("bucket = '1'"), "ALTER TABLE t EXECUTE create_tag('new')"),
    DELETE_TAG(then(summing("bucket = '1'"), "ALTER TABLE t EXECUTE optimize", Scenario.WRITE, Scenario.WRITE), "ALTER TABLE t EXECUTE delete_tag('first')"),
    TAG_SCHEMA(
            then(table("bucket = '-1'"), "CREATE TABLE u AS SELECT BIGINT '1' AS k", "CREATE TABLE v (k bigint)"), "CALL system.tag_schema('test', 'shift')"),
    CREATE_BRANCH(then(table("bucket = '-1'"), "ALTER TABLE t ADD COLUMN w bigint"), "CREATE BRANCH b IN TABLE t"),
    DROP_BRANCH(then(table("bucket = '-1'"), "CREATE BRANCH b IN TABLE t", "INSERT INTO t@b VALUES (5, 5)"), "DROP BRANCH b IN TABLE t");

    private static final String WRITE = "INSERT INTO t VALUES (1, 10), (4, 10)";
    private static final String MERGING = "MERGE INTO t USING (VALUES 1, 2, 9) s(k) ON t.k = s.k WHEN MATCHED AND s.k = 2 THEN DELETE "
            + "WHEN MATCHED THEN UPDATE SET v = v + 100 WHEN NOT MATCHED THEN INSERT VALUES (s.k, 100)";

    final List<String> setup;
    final String statement;

    Scenario(List<String> setup, String statement)
    {
        this.setup = setup;
        this.statement = statement;
    }

    /**
     * The branch that may be unreadable while the statement is unfinished.
     */
    Optional<String> unfinishedBranch()
    {
        return Optional.of("b").filter(_ -> this == CREATE_BRANCH || this == DROP_BRANCH);
    }

    /**
     * Whether it can be run again after it has taken effect.
     */
    boolean isRepeatable()
    {
        return statement.matches(".*EXECUTE (optimize|rescale|rollback|expire|remove).*|CREATE OR REPLACE.*");
    }

    private static List<String> summing(String properties)
    {
        return table("primary_key = ARRAY['k'], merge_engine = 'aggregation', extra_options = ARRAY['fields.v.aggregate-function=sum'], " + properties);
    }

    private static List<String> table(String properties)
    {
        return List.of(
                "CREATE TABLE t (k bigint, v bigint) WITH (snapshot_num_retained_min = '1', snapshot_num_retained_max = '3', %s)".formatted(properties),
                "INSERT INTO t VALUES (1, 1), (2, 1)",
                "ALTER TABLE t EXECUTE create_tag('first')",
                "INSERT INTO t VALUES (1, 2), (3, 2)",
                "INSERT INTO t VALUES (2, 3)",
                "INSERT INTO t VALUES (3, 4)");
    }

    private static List<String> then(List<String> first, String... more)
    {
        return Stream.concat(first.stream(), Stream.of(more)).toList();
    }
}
