package dev.tidemark.trino.catalog;

import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.config.PaimonConfig;
import dev.tidemark.trino.config.PaimonSessionProperties;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.writer.WrittenTable;
import io.airlift.units.Duration;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.testing.TestingConnectorSession;
import org.junit.jupiter.api.Test;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

import static dev.tidemark.testing.Change.insert;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestTables
{
    private final Warehouse warehouse = Warehouse.inMemory();
    private final WrittenTable orders = new WrittenTable(warehouse.create("orders", "id INT")).with(insert(1));
    private final PaimonConfig config = new PaimonConfig();
    private final Tables tables = new Tables(warehouse.catalog(), config);

    @Test
    void testPartsOfAName()
    {
        assertThat(RelationName.parse(name("orders$branch_b$files"))).hasValue(new RelationName(name("orders"), Optional.of("b"), Optional.of("files")));
        assertThat(RelationName.parse(name("orders$ro"))).hasValue(new RelationName(name("orders"), Optional.empty(), Optional.of("ro")));
        assertThat(RelationName.parse(name("orders$files$files"))).isEmpty();
        assertThat(RelationName.parse(name("$files"))).isEmpty();
    }

    @Test
    void testTransactionKeepsItsSnapshotUntilItWrites()
    {
        assertThat(snapshotId(session(Map.of()))).isEqualTo(1);
        orders.write(insert(2));
        assertThat(snapshotId(session(Map.of()))).isEqualTo(1);
        tables.forget();
        assertThat(snapshotId(session(Map.of()))).isEqualTo(2);
    }

    @Test
    void testPinnedSessionReadsThePastAndCannotWrite()
    {
        orders.write(insert(2));
        ConnectorSession pinned = session(Map.of("scan_snapshot_id", 1L));
        assertThat(snapshotId(pinned)).isEqualTo(1);
        assertThatThrownBy(() -> tables.writableCatalog(pinned)).hasMessageContaining("pinned to the past by scan_snapshot_id");
        assertThatThrownBy(() -> snapshotId(session(Map.of("as_of", "2999-01-01T00:00Z")))).hasMessageEndingWith("that time is not in the past");
        assertThatThrownBy(() -> snapshotId(session(Map.of("as_of_tag", "t", "scan_snapshot_id", 1L))))
                .hasMessage("Set only one of the session properties as_of_tag and scan_snapshot_id");
    }

    @Test
    void testYoungInstantIsWaitedFor()
    {
        config.setSettleTime(new Duration(200, MILLISECONDS));
        Instant now = Instant.now();
        assertThat(snapshotId(session(Map.of("as_of", now.toString())))).isEqualTo(1);
        assertThat(Instant.now()).isAfterOrEqualTo(now.plusMillis(200));

        // Neither an old instant nor the open end of a range
        assertThat(tables.settling().remaining(now)).isZero();
        assertThat(tables.settling().remaining(Instant.MAX)).isZero();
    }

    @Test
    void testWhatCannotBeChanged()
    {
        ConnectorSession session = session(Map.of());
        assertThatThrownBy(() -> tables.forWrite(session, name("orders$ro"))).hasMessageEndingWith("it is a system table");
        assertThatThrownBy(() -> tables.wholeTable(session, name("orders$branch_b"))).hasMessageContaining("is a branch, not a table");
        config.setReadOnly(true);
        assertThatThrownBy(() -> tables.forWrite(session, name("orders"))).hasMessageContaining("paimon.read-only");
    }

    @Test
    void testSuffixes()
    {
        ConnectorSession session = session(Map.of());
        assertThat(handle(session, "orders$ro").orElseThrow().scan()).isEqualTo(new Scan.Rows(true));
        assertThat(handle(session, "orders$files")).isEmpty();
        assertThatThrownBy(() -> handle(session, "orders$branch_b")).hasMessageEndingWith("does not exist. Its branches are: main");
        config.setSuffixedTablesEnabled(false);
        assertThatThrownBy(() -> handle(session, "orders$ro")).hasMessageContaining("turned off by paimon.suffixed-tables.enabled");
    }

    private long snapshotId(ConnectorSession session)
    {
        return handle(session, "orders").orElseThrow().table().state().snapshot().orElseThrow().id();
    }

    private Optional<PaimonTableHandle> handle(ConnectorSession session, String table)
    {
        return tables.handle(session, name(table), Optional.empty(), Optional.empty()).map(PaimonTableHandle.class::cast);
    }

    private ConnectorSession session(Map<String, Object> properties)
    {
        return TestingConnectorSession.builder().setPropertyMetadata(new PaimonSessionProperties(config).properties()).setPropertyValues(properties).build();
    }

    private static SchemaTableName name(String table)
    {
        return new SchemaTableName(Warehouse.DATABASE, table);
    }
}
