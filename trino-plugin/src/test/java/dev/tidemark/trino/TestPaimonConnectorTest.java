package dev.tidemark.trino;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.trino.Session;
import io.trino.plugin.tpch.TpchPlugin;
import io.trino.testing.BaseConnectorTest;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.QueryRunner;
import io.trino.testing.TestingConnectorBehavior;
import io.trino.testing.sql.TestTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

import static io.trino.testing.QueryAssertions.copyTpchTables;
import static io.trino.testing.TestingSession.testSessionBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Tag("connector")
final class TestPaimonConnectorTest
        extends BaseConnectorTest
{
    private static final List<String> CACHES = List.of("merge", "column", "metadata");
    private static final List<String> SHORTCUTS = List.of("sampled-statistics", "scan-filters", "limit-pushdown", "bucket-execution", "split-packing");
    // A name is that of a folder
    private static final int MAX_NAME_LENGTH = 240;
    // Paimon would wrap or cut stored values, keeps times in milliseconds, and cannot change the keys of a map
    private static final Set<String> REFUSED_TYPE_CHANGES = Set.of(
            "bigint -> integer",
            "bigint -> smallint",
            "bigint -> tinyint",
            "decimal(5,3) -> decimal(5,2)",
            "time(3) -> time(6)",
            "timestamp(6) -> timestamp(3)",
            "varchar(100) -> varchar(50)",
            "char(25) -> char(20)",
            "varchar -> char(20)",
            "map(integer, varchar) -> map(bigint, varchar)");

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        Path warehouse = Files.createTempDirectory("tidemark-connector");
        closeAfterClass(() -> MoreFiles.deleteRecursively(warehouse, RecursiveDeleteOption.ALLOW_INSECURE));
        QueryRunner runner = DistributedQueryRunner.builder(testSessionBuilder().setCatalog("paimon").setSchema("tpch").build())
                .setWorkerCount(2)
                .build();
        runner.installPlugin(new TpchPlugin());
        runner.createCatalog("tpch", "tpch");
        runner.installPlugin(new PaimonPlugin());
        Map<String, String> properties = new HashMap<>(Map.of("warehouse", "file://" + warehouse));
        if (Boolean.getBoolean("tidemark.plain")) {
            CACHES.forEach(cache -> properties.put("paimon.%s-cache.max-size".formatted(cache), "0B"));
            SHORTCUTS.forEach(shortcut -> properties.put("paimon.%s-enabled".formatted(shortcut), "false"));
        }
        runner.createCatalog("paimon", "paimon", properties);
        runner.execute("CREATE SCHEMA tpch");
        copyTpchTables(runner, "tpch", "tiny", REQUIRED_TPCH_TABLES);
        return runner;
    }

    @Override
    protected boolean hasBehavior(TestingConnectorBehavior behavior)
    {
        return switch (behavior) {
            case SUPPORTS_CREATE_OR_REPLACE_TABLE, SUPPORTS_REPORTING_WRITTEN_BYTES -> true;
            // A scan under a limit reads less, but leaves it to Trino to order and count the rows
            case SUPPORTS_LIMIT_PUSHDOWN, SUPPORTS_TOPN_PUSHDOWN, SUPPORTS_AGGREGATION_PUSHDOWN -> false;
            // A column that older files lack reads as null
            case SUPPORTS_ADD_COLUMN_NOT_NULL_CONSTRAINT -> false;
            // Files have no query language
            case SUPPORTS_NATIVE_QUERY -> false;
            default -> super.hasBehavior(behavior);
        };
    }

    @Override
    protected OptionalInt maxSchemaNameLength()
    {
        return OptionalInt.of(MAX_NAME_LENGTH);
    }

    @Override
    protected OptionalInt maxTableNameLength()
    {
        return OptionalInt.of(MAX_NAME_LENGTH);
    }

    @Override
    protected void verifySchemaNameLengthFailurePermissible(Throwable e)
    {
        verifyTableNameLengthFailurePermissible(e);
    }

    @Override
    protected void verifyTableNameLengthFailurePermissible(Throwable e)
    {
        assertThat(e).hasMessageContaining("must be shorter than or equal to 240 bytes");
    }

    @Override
    protected void verifyVersionedQueryFailurePermissible(Exception e)
    {
        assertThat(e).hasMessageFindingMatch("Version pointer type is not supported|Unsupported type for (temporal )?table version|tpch.nation");
    }

    @Override
    protected TestTable createTableWithDefaultColumns()
    {
        return newTrinoTable(
                "test_default_columns",
                "(col_required bigint NOT NULL, col_nullable bigint, col_default bigint DEFAULT 43, col_nonnull_default bigint DEFAULT 42 NOT NULL, "
                        + "col_required2 bigint NOT NULL)");
    }

    @Override
    protected String errorMessageForInsertIntoNotNullColumn(String columnName)
    {
        return "NULL value not allowed for NOT NULL column: " + columnName;
    }

    @Override
    protected void verifyConcurrentUpdateFailurePermissible(Exception e)
    {
        assertThat(e).hasMessageMatching("Cannot commit the statement to table .* Nothing was changed; try again");
    }

    // Paimon keeps times in milliseconds
    @Override
    protected Optional<DataMappingTestSetup> filterDataMappingSmokeTestData(DataMappingTestSetup setup)
    {
        return Optional.of(setup.getTrinoTypeName().equals("time(6)") ? setup.asUnsupported() : setup);
    }

    @Override
    protected Optional<SetColumnTypeSetup> filterSetColumnTypesDataProvider(SetColumnTypeSetup setup)
    {
        if (setup.newColumnType().equals("timestamp(6) with time zone")) {
            // Paimon keeps the instant, and not the zone
            return Optional.of(setup.withNewValueLiteral("TIMESTAMP '2020-02-12 14:03:00.123000 UTC'"));
        }
        return Optional.of(REFUSED_TYPE_CHANGES.contains(setup.sourceColumnType() + " -> " + setup.newColumnType()) ? setup.asUnsupported() : setup);
    }

    @Override
    protected Optional<SetColumnTypeSetup> filterSetFieldTypesDataProvider(SetColumnTypeSetup setup)
    {
        return filterSetColumnTypesDataProvider(setup);
    }

    @Override
    protected void verifySetColumnTypeFailurePermissible(Throwable e)
    {
        assertThat(e).hasMessageFindingMatch("stored values might not fit|Use a precision of at most 3|to MAP<BIGINT, STRING>: Paimon has no such conversion");
    }

    @Override
    protected void verifySetFieldTypeFailurePermissible(Throwable e)
    {
        verifySetColumnTypeFailurePermissible(e);
    }

    @Test
    @Override
    public void testSetFieldMapKeyType()
    {
        assertThatThrownBy(super::testSetFieldMapKeyType).hasMessage("Paimon cannot change the key type of a map");
    }

    @Test
    @Override
    public void testSetNestedFieldMapKeyType()
    {
        assertThatThrownBy(super::testSetNestedFieldMapKeyType).hasMessage("Paimon cannot change the key type of a map");
    }

    // Files find the members of a row by name
    @Test
    @Override
    public void testDropRowFieldWhenDuplicates()
    {
        assertThatThrownBy(super::testDropRowFieldWhenDuplicates).hasMessage("Field name 'a' specified more than once");
    }

    // Engines that ignore case could not tell such members apart
    @Test
    @Override
    public void testDropAmbiguousRowFieldCaseSensitivity()
    {
        assertThatThrownBy(super::testDropAmbiguousRowFieldCaseSensitivity).hasMessage("Field name 'some_field' specified more than once");
    }

    // Files as small as those of these tests are fetched in one request, whatever is projected
    @Override
    protected boolean supportsPhysicalPushdown()
    {
        return false;
    }

    @Override
    protected Session withoutSmallFileThreshold(Session session)
    {
        return session;
    }
}
