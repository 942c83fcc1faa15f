package dev.tidemark.trino.write;

import dev.tidemark.format.TableName;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.handle.TableReference;
import dev.tidemark.writer.WrittenTable;
import org.junit.jupiter.api.Test;

import static dev.tidemark.testing.Change.insert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestLateTable
{
    private static final TableName NAME = new TableName(Warehouse.DATABASE, "orders");

    private final Warehouse warehouse = Warehouse.inMemory();
    private final LateTable late = new LateTable(
            warehouse.catalog(),
            () -> new PaimonWriteHandle(TableReference.of(TableState.resolve(warehouse.create("orders", "id INT"), Version.LATEST)), true));

    @Test
    void testTableIsCreatedOnceAndDroppedIfTheStatementFails()
    {
        assertThat(warehouse.catalog().findTable(NAME)).isEmpty();
        assertThat(late.place()).isEqualTo(late.place());
        assertThat(warehouse.catalog().findTable(NAME)).isPresent();
        late.end();
        assertThat(warehouse.catalog().findTable(NAME)).isEmpty();
        assertThatThrownBy(late::place).hasMessage("The statement has ended");
    }

    @Test
    void testFinishedTableStays()
    {
        late.finish(_ -> {});
        late.end();
        assertThat(warehouse.catalog().findTable(NAME)).isPresent();
    }

    @Test
    void testTableWithAnotherWritersRowsStays()
    {
        late.place();
        new WrittenTable(warehouse.table("orders")).write(insert(1));
        late.end();
        assertThat(warehouse.catalog().findTable(NAME)).isPresent();
    }
}
