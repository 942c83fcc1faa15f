package dev.tidemark.conformance.deployment;

import com.google.common.base.Splitter;
import com.google.common.collect.ObjectArrays;
import dev.tidemark.testing.Definitions;
import dev.tidemark.trino.sql.Sql;
import io.trino.hive.thrift.metastore.FieldSchema;
import io.trino.hive.thrift.metastore.Partition;
import io.trino.hive.thrift.metastore.SerDeInfo;
import io.trino.hive.thrift.metastore.StorageDescriptor;
import io.trino.hive.thrift.metastore.Table;
import io.trino.hive.thrift.metastore.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static dev.tidemark.testing.Change.row;
import static dev.tidemark.trino.sql.HiveFiles.orc;
import static dev.tidemark.trino.sql.HiveFiles.parquet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@Tag("interop")
@TestInstance(PER_CLASS)
final class TestMigrate
{
    private static final String PARQUET = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";
    private static final String ORC = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat";
    private static final String MIGRATE = "CALL system.migrate('test', '%s')";

    private Path folder;
    private Neighbour hive;
    private TSocket socket;
    private ThriftHiveMetastore.Client metastore;
    private Sql sql;

    @BeforeAll
    void start(@TempDir Path temporary)
            throws Exception
    {
        folder = temporary;
        hive = new Neighbour("Hive", folder, folder.toString());
        socket = new TSocket("127.0.0.1", URI.create(hive.address()).getPort());
        socket.open();
        metastore = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
        sql = catalog("migrating", hive.address());
    }

    @AfterAll
    void stop()
    {
        socket.close();
        hive.close();
    }

    @Test
    void testRegisterAndLocation()
            throws IOException
    {
        Path outside = folder.resolve("outside");
        PlacedScenario.run(sql, outside);
        for (String table : List.of("registered", "placed")) {
            assertThat(hive.run("read test.%s", table)).containsExactlyInAnyOrder("1 a", "2 b");
            sql.run("DROP TABLE %s", table);
        }
        assertThat(outside.resolve("test.db")).isEmptyDirectory();

        sql.run("CREATE TABLE managed AS SELECT 1 AS id");
        sql.run("CALL system.unregister_table('test', 'managed')");
        sql.run("CALL system.register_table('test', 'back', '%s/warehouse/test.db/managed')", folder);
        assertThat(sql.rows("TABLE back")).containsExactly(row(1));
    }

    @Test
    void testUnpartitioned()
            throws Exception
    {
        String columns = "id int, name string, price decimal(9,2), at timestamp, code char(3), parts array<struct<n:bigint,tags:map<string,varchar(5)>>>";
        String query = "SELECT 1 AS id, 'a' AS name, DECIMAL '1.50' AS price, TIMESTAMP '2026-03-01 14:00:00.123456789' AS at, CAST('x' AS char(3)) AS code, "
                + "ARRAY[CAST(ROW(2, MAP(ARRAY['k'], ARRAY['v'])) AS ROW(n bigint, tags map(varchar, varchar)))] AS parts";
        for (String format : List.of(PARQUET, ORC)) {
            String name = format.equals(ORC) ? "flat_orc" : "flat_parquet";
            Path place = create(table(name, format, columns, "", "comment=Parts"));
            Path file = format.equals(ORC) ? orc(place.resolve("000000_0"), query) : parquet(place.resolve("000000_0"), query);
            Files.createFile(place.resolve("000001_0"));
            Files.copy(file, Files.createDirectory(place.resolve("sub")).resolve("0"));
            sql.fails(MIGRATE, name).hasMessageContaining("recursive_directory");
            sql.run("CALL system.migrate(schema_name => 'test', table_name => '%s', recursive_directory => 'false')", name);

            assertThat(sql.rows("TABLE %s", name)).hasToString(sql.rows(query).toString());
            assertThat((String) sql.value("SHOW CREATE TABLE %s", name)).contains("COMMENT 'Parts'");
            assertThat(metastore.getTable("test", name).getOwner()).isEqualTo("maria");
            assertThat(hive.run("read test.%s", name)).containsExactly("1 a");
            sql.fails(MIGRATE, name).hasMessageContaining("already a Paimon table");
            sql.run("DROP TABLE %s", name);
            assertThat(file).exists();
        }
    }

    @Test
    void testPartitioned()
            throws Exception
    {
        Table table = table("parted", PARQUET, "id int, name string", "day date, line string");
        Path place = create(table);
        parquet(partition(table, PARQUET, place.resolve("day=2026-03-01/line=a%2Fb"), "2026-03-01", "a/b").resolve("0"), "SELECT 'a' AS name, 1 AS id");
        String nulls = "__HIVE_DEFAULT_PARTITION__";
        parquet(partition(table, PARQUET, place.resolve("day=%1$s/line=%1$s".formatted(nulls)), nulls, nulls).resolve("0"), "SELECT 2 AS id, 'b' AS name");
        orc(partition(table, ORC, folder.resolve("old"), "1999-12-31", "50%").resolve("0"), "SELECT 3 AS _col0, 'c' AS _col1");
        partition(table, PARQUET, place.resolve("day=2026-03-02/line=empty"), "2026-03-02", "empty");
        parquet(place.resolve("day=2026-03-03/line=unknown/0"), "SELECT 4 AS id");
        sql.run(MIGRATE, "parted");

        assertThat(sql.rows("SELECT id, name, CAST(day AS varchar), line FROM parted")).containsExactlyInAnyOrder(
                row(1, "a", "2026-03-01", "a/b"), row(2, "b", null, null), row(3, "c", "1999-12-31", "50%"));
        assertThat((String) sql.value("SHOW CREATE TABLE parted")).contains("partitioned_by = ARRAY['day','line']");
        assertThat(hive.run("read test.parted")).containsExactlyInAnyOrder("1 a", "2 b", "3 c");
        assertThat(folder.resolve("old/0")).exists();
    }

    @Test
    void testRefusals()
            throws Exception
    {
        create(table("acid", ORC, "id int", "", "transactional=true", "transactional_properties=insert_only"));
        create(table("text", "org.apache.hadoop.mapred.TextInputFormat", "id int", ""));
        create(table("iceberg", PARQUET, "id int", "", "table_type=ICEBERG"));
        create(table("delta", PARQUET, "id int", "", "spark.sql.sources.provider=DELTA"));
        create(table("mixed", ORC, "id uniontype<int,string>", ""));
        orc(create(table("renamed", ORC, "id int, label string", "")).resolve("0"), "SELECT 1 AS id, 'a' AS name");
        Files.writeString(create(table("damaged", PARQUET, "id int", "")).resolve("0"), "PAR1");
        Files.delete(create(table("lost", PARQUET, "id int", "")));
        Map<String, String> reasons = Map.of(
                "acid", "transactional",
                "text", "TextInputFormat",
                "iceberg", "Iceberg",
                "delta", "format delta",
                "mixed", "uniontype",
                "renamed", "engines disagree",
                "damaged", "is damaged",
                "lost", "is missing",
                "absent", "does not exist");
        reasons.forEach((name, reason) -> {
            sql.fails(MIGRATE, name).hasMessageContaining(reason);
            assertThat(sql.rows("SHOW TABLES")).doesNotContain(row(name));
            assertThat(folder.resolve("warehouse/test.db")).isDirectoryNotContaining("glob:**/" + name + "-*");
        });
    }

    @Test
    void testAccess()
            throws Exception
    {
        Path file = parquet(create(table("guarded", PARQUET, "id int, secret string", "")).resolve("0"), "SELECT 2 AS id, 'pin' AS secret");
        Table alias = table("alias", PARQUET, "id int, secret string", "", "EXTERNAL=TRUE").setTableType("EXTERNAL_TABLE");
        alias.getSd().setLocation("file://" + file.getParent());
        for (String user : List.of("reader", "barred_owner", "filtered_owner", "masked_owner")) {
            sql.as(user).fails(MIGRATE, "guarded").hasMessageContaining("Access Denied");
        }
        sql.run("CREATE TABLE loot (id integer, secret varchar)");
        sql.as("barred_owner").fails("ALTER TABLE loot EXECUTE add_files('%s', 'PARQUET')", file).hasMessageContaining("Access Denied");

        // The files that stay behind are as forbidden as the table
        sql.as("free_owner").run(MIGRATE, "guarded");
        sql.as("masked_owner").fails("ALTER TABLE loot EXECUTE add_files('%s', 'PARQUET')", file).hasMessageContaining("Access Denied");
        metastore.createTable(alias);
        sql.as("masked_owner").fails(MIGRATE, "alias").hasMessageContaining("Access Denied");
        sql.run("DROP TABLE guarded");
    }

    @Test
    void testDeathAtEachChangeOfTheMetastore()
            throws Exception
    {
        try (DyingLink link = new DyingLink(hive.address())) {
            Sql dying = catalog("dying", link.address(), "hive.metastore.thrift.client.max-retries=0");
            for (String call : List.of("alter_table", "drop_table", "create_table")) {
                for (boolean delivered : List.of(false, true)) {
                    // The link looks for the name of the call in all that it carries
                    String name = call.replace("table", String.valueOf(delivered));
                    Table table = table(name, ORC, "id int, name string", call.equals("alter_table") ? "" : "day int");
                    Path place = create(table);
                    Path files = call.equals("alter_table") ? place : partition(table, ORC, place.resolve("day=1"), "1");
                    Path file = orc(files.resolve("0"), "SELECT 1 AS id, 'a' AS name");
                    link.dieAt(call, delivered);
                    dying.fails(MIGRATE, name).hasMessageContaining("Call migrate again");
                    link.revive();

                    if (delivered && !call.equals("drop_table")) {
                        sql.fails(MIGRATE, name).hasMessageContaining("already a Paimon table");
                    }
                    else {
                        sql.run(MIGRATE, name);
                    }
                    assertThat(hive.run("read test.%s", name)).containsExactly("1 a");
                    assertThat(file).exists();
                    sql.run("ALTER TABLE %1$s RENAME TO %1$s_done", name);
                    sql.fails(MIGRATE, name).hasMessageContaining("does not exist");
                }
            }
        }
    }

    private Sql catalog(String name, String address, String... more)
    {
        String[] properties = {"metastore=hive", "hive.metastore.thrift.client.read-timeout=2m", "uri=" + address, "warehouse=file://" + folder + "/warehouse"};
        return Sql.withLocations(name, ObjectArrays.concat(properties, more, String.class));
    }

    private Path create(Table table)
            throws TException
    {
        metastore.createTable(table);
        return folder.resolve("warehouse/test.db").resolve(table.getTableName());
    }

    private Path partition(Table table, String format, Path place, String... values)
            throws TException
    {
        StorageDescriptor storage = table.getSd().deepCopy().setInputFormat(format).setLocation("file://" + place);
        metastore.addPartition(new Partition().setDbName("test").setTableName(table.getTableName()).setValues(List.of(values)).setSd(storage));
        return place;
    }

    private static Table table(String name, String format, String columns, String partitionKeys, String... parameters)
    {
        StorageDescriptor storage = new StorageDescriptor().setCols(columns(columns)).setInputFormat(format).setSerdeInfo(new SerDeInfo())
                .setOutputFormat(format.replace("Input", "Output"));
        return new Table().setDbName("test").setTableName(name).setOwner("maria").setTableType("MANAGED_TABLE").setSd(storage)
                .setPartitionKeys(columns(partitionKeys))
                .setParameters(Definitions.options(parameters));
    }

    private static List<FieldSchema> columns(String text)
    {
        return Splitter.on(", ").omitEmptyStrings().splitToStream(text).map(column -> column.split(" ")).map(parts -> new FieldSchema(parts[0], parts[1], null))
                .toList();
    }
}
