package dev.tidemark.trino.read;

import com.google.common.collect.Maps;
import dev.tidemark.format.manifest.ManifestEntry;
import dev.tidemark.format.row.BinaryRow;
import dev.tidemark.reader.TableState;
import dev.tidemark.reader.Version;
import dev.tidemark.reader.history.TableDiff;
import dev.tidemark.testing.Warehouse;
import dev.tidemark.trino.handle.PaimonColumnHandle;
import dev.tidemark.trino.handle.PaimonTableHandle;
import dev.tidemark.trino.handle.Scan;
import dev.tidemark.writer.WrittenTable;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static dev.tidemark.testing.Change.insert;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFilters
{
    private final WrittenTable orders = new WrittenTable(
            Warehouse.inMemory().create("orders", "id,day,amount,tags ARRAY<INT>", "primary-key=id,day", "partition=day", "bucket=1"));
    private final TableState state = TableState.resolve(orders.table(), Version.LATEST);
    private final PaimonTableHandle table = PaimonTableHandle.of(new SchemaTableName("test", "orders"), state, new Scan.Rows(false));

    @Test
    void testOnlyThePartitionFilterIsTakenFromTrino()
    {
        ConstraintApplicationResult<ConnectorTableHandle> result = push(table, "day", "amount").orElseThrow();
        PaimonTableHandle pushed = (PaimonTableHandle) result.getHandle();
        assertThat(pushed.partitionFilter()).isEqualTo(equalToOne("day"));
        assertThat(pushed.filter()).isEqualTo(equalToOne("amount"));
        assertThat(result.getRemainingFilter()).isEqualTo(equalToOne("amount"));
        assertThat(push(pushed, "amount")).isEmpty();
    }

    @Test
    void testDifferenceEnforcesNoFilter()
    {
        PaimonTableHandle difference = table.withScan(new Scan.Difference(TableDiff.of(state, state), false));
        assertThat(push(difference, "day").orElseThrow().getRemainingFilter()).isEqualTo(equalToOne("day"));
    }

    @Test
    void testStoredFilterHasOnlyPlainColumns()
    {
        TupleDomain<PaimonColumnHandle> nested = TupleDomain.withColumnDomains(Map.of(column("tags"), Domain.onlyNull(column("tags").type())));
        TupleDomain<Integer> stored = Filters.toStored(table.schema(), equalToOne("id", "amount", "$bucket").intersect(nested));
        assertThat(stored.getDomains().orElseThrow()).containsOnlyKeys(0, 2);
        assertThat(Filters.onKey(table.schema(), stored).getDomains().orElseThrow()).containsOnlyKeys(0);
    }

    @Test
    void testPartitionsAreChosenExactly()
    {
        orders.write(insert(1L, 1L, 5L, null), insert(2L, 2L, 5L, null));
        List<BinaryRow> partitions = orders.files().stream().map(ManifestEntry::partition).toList();
        assertThat(partitions).filteredOn(new PartitionFilter(table)).hasSize(2);
        assertThat(partitions).filteredOn(new PartitionFilter((PaimonTableHandle) push(table, "day").orElseThrow().getHandle()))
                .extracting(partition -> PartitionFilter.sqlValue(table.schema().partitionFields().getFirst(), partition, 0).getValue())
                .containsExactly(1L);
        PaimonTableHandle nothing = table.withFilters(TupleDomain.none(), TupleDomain.all());
        assertThat(partitions).noneMatch(new PartitionFilter(nothing));
    }

    private Optional<ConstraintApplicationResult<ConnectorTableHandle>> push(PaimonTableHandle into, String... columns)
    {
        return Pushdown.applyFilter(into, new Constraint(equalToOne(columns).transformKeys(ColumnHandle.class::cast)));
    }

    private TupleDomain<PaimonColumnHandle> equalToOne(String... columns)
    {
        return TupleDomain.withColumnDomains(Maps.toMap(Stream.of(columns).map(this::column).toList(), column -> Domain.singleValue(column.type(), 1L)));
    }

    private PaimonColumnHandle column(String name)
    {
        return (PaimonColumnHandle) table.columnsByName().get(name);
    }
}
